const TOKENS = {
  comment: /\/\/.*/,
  op: /"[\w$]+\.[\w.$]+"(?=\()|\b(?:[a-z_]\w*\.[\w.]+|module|return|call)\b/,
  string: /"(?:[^"\\\n]|\\.)*"/,
  value: /[%^][\w$.#-]+/,
  symbol: /[@#][\w$.]+/,
  type: /![\w.]+|\b(?:[su]?i\d+|[bt]?f\d+\w*|index|tensor|memref|vector|complex|tuple)\b/,
  number: /\b\d[\w.?]*/,
};
const TOKEN = new RegExp(Object.values(TOKENS).map((token) => `(${token.source})`).join("|"), "g");

function highlighted(program) {
  const code = element("pre", { id: "program" });
  let done = 0;
  for (const match of program.matchAll(TOKEN)) {
    const className = Object.keys(TOKENS)[match.slice(1).findIndex(Boolean)];
    code.append(program.slice(done, match.index), element("span", { className }, match[0]));
    done = match.index + match[0].length;
  }
  code.append(program.slice(done));
  return code;
}

function copyButton(source) {
  const button = element("button", { className: "copy" }, "Copy");
  button.onclick = async () => {
    getSelection().selectAllChildren(source);
    await navigator.clipboard.writeText(source.textContent);
    button.textContent = "Copied";
  };
  return button;
}

function stack(bucket) {
  const frames = bucket.frames.map(([text, role], index) => {
    const className = index === bucket.responsible ? "responsible" : index < bucket.responsible ? "faint" : "";
    return element("li", { className, title: data.strings[role] }, data.strings[text]);
  });
  if (bucket.responsible > 3) {
    const skipped = element("ol", {}, ...frames.splice(0, bucket.responsible));
    const summary = element("summary", {}, `${bucket.responsible} frames of failure handling and helpers`);
    frames.unshift(element("li", {}, element("details", {}, summary, skipped)));
  }
  if (bucket.more_frames) frames.push(element("li", { className: "faint" }, counted(bucket.more_frames, "more frame")));
  return element("ol", {}, ...frames);
}

function facts(bucket) {
  const isLink = /^https?:\/\//.test(bucket.url);
  const facts = {
    Bucket: element("span", {}, element("code", {}, bucket.id), " ", badge(bucket.status), ` ${bucket.kind}`),
    Issue: isLink ? element("a", { href: bucket.url, rel: "noreferrer" }, bucket.url) : bucket.url,
    Note: bucket.note,
    Caveats: bucket.caveats.join(", "),
    Seen: `${counted(bucket.hits, "time")}, from ${minute(bucket.first)} to ${minute(bucket.last)} UTC`,
    Target: data.strings[bucket.target],
  };
  const known = Object.entries(facts).filter(([, fact]) => fact);
  return element("dl", {}, ...known.flatMap(([name, fact]) => [element("dt", {}, name), element("dd", {}, fact)]));
}

function details(bucket) {
  const section = (heading, body, ...tools) => [element("h3", {}, heading, ...tools), body];
  const program = highlighted(bucket.program);
  const command = element("pre", { id: "command" }, bucket.command);
  return [
    element("h2", {}, ...withCode(bucket.title)),
    facts(bucket),
    ...section(bucket.reduced ? "Minimized input" : "Input", program, copyButton(program)),
    ...section("Command", command, copyButton(command)),
    ...(bucket.message ? section("Message", element("pre", {}, bucket.message)) : []),
    ...(bucket.frames.length ? section("Stack", stack(bucket)) : []),
  ];
}
