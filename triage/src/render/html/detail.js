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

// The rest of a longer program is plain text, so that it opens at once.
const HIGHLIGHTED_CHARS = 20000;
const COPIED_MILLISECONDS = 1500;
const GROUPS = grouped(data.buckets);

function highlighted(program) {
  const code = element("pre", { id: "program" });
  let done = 0;
  for (const match of program.slice(0, HIGHLIGHTED_CHARS).matchAll(TOKEN)) {
    const className = Object.keys(TOKENS)[match.slice(1).findIndex(Boolean)];
    code.append(program.slice(done, match.index), element("span", { className }, match[0]));
    done = match.index + match[0].length;
  }
  code.append(program.slice(done));
  return code;
}

function copyButton(label, text) {
  const button = element("button", { className: "copy", ariaLive: "polite", label }, label);
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(text);
      for (const other of document.querySelectorAll(".copy")) other.textContent = other.label;
      button.textContent = "Copied";
      clearTimeout(button.timer);
      button.timer = setTimeout(() => (button.textContent = label), COPIED_MILLISECONDS);
    } catch {
      // A page that is served without TLS has no clipboard.
      const selected = element("pre", {}, text);
      button.parentNode.nextSibling.replaceWith(selected);
      getSelection().selectAllChildren(selected);
      button.textContent = "Selected: press Ctrl+C";
    }
  };
  return button;
}

// The command brings its input along, since the reader has no store.
function commandSection(bucket) {
  let end = "EOF";
  while (bucket.program.includes(end)) end += end;
  const [before, after] = [`${bucket.command} <<'${end}'\n`, `\n${end}\n`];
  const shown = element("pre", { id: "command" }, before, faint("(the input above)"), after);
  return section("Command", shown, copyButton("Copy with the input", before + bucket.program + after));
}

function stack(bucket) {
  const frame = ([text, role], className) => element("li", { className, title: data.strings[role] }, data.strings[text]);
  const style = (index) => (index === bucket.responsible ? "responsible" : index < bucket.responsible ? "faint" : "");
  const frames = bucket.frames.map((shown, index) => frame(shown, style(index)));
  if (bucket.inner_frames.length) {
    const inner = element("ol", {}, ...bucket.inner_frames.map((skipped) => frame(skipped, "faint")));
    const summary = element("summary", {}, "frames of failure handling and helpers");
    frames.unshift(element("li", {}, element("details", {}, summary, inner)));
  }
  if (bucket.outer_frames) frames.push(element("li", {}, faint(counted(bucket.outer_frames, "more frame"))));
  return element("ol", {}, ...frames);
}

const webLink = (href, text) => (/^https?:\/\//.test(href) ? element("a", { href, rel: "noreferrer" }, text) : text);

function facts(bucket) {
  const links = [[bucket.explorer, "Compiler Explorer"], [bucket.search, "Earlier reports"]].filter(([href]) => href);
  const facts = {
    Bucket: element("span", {}, element("code", { id: "shown" }, bucket.id), " ", ...badges(bucket), bucket.kind),
    "Other ids": bucket.aliases.join(", "),
    Priority: `${bucket.priority}: ${data.strings[bucket.reason]}`,
    Baseline: data.strings[bucket.comparison],
    Issue: webLink(bucket.url, bucket.url),
    Note: bucket.note,
    Caveats: bucket.caveats.join(", "),
    Seen: `${counted(bucket.hits, "time")}, from ${minute(bucket.first)} to ${minute(bucket.last)} UTC`,
    "Found on": data.strings[bucket.target],
    "Fixed on": bucket.fix && `${data.strings[bucket.fix[1]]}, ${minute(bucket.fix[0])} UTC`,
    Links: links.length && element("span", { className: "links" }, ...links.map((link) => webLink(...link))),
  };
  const known = Object.entries(facts).filter(([, fact]) => fact);
  return element("dl", {}, ...known.flatMap(([name, fact]) => [element("dt", {}, name), element("dd", {}, fact)]));
}

// A list of pairs of a bucket and why it is mentioned.
function mentions(heading, pairs, addressOf) {
  const mention = ([other, why]) =>
    element("li", {}, element("a", { href: addressOf(other) }, ...withCode(other.title)), " ", badge(other.status), " ", faint(why));
  return pairs.length ? section(heading, element("ul", {}, ...pairs.map(mention))) : [];
}

const section = (heading, body, ...tools) => [element("h3", {}, heading, ...tools), body];

function details(bucket, addressOf) {
  const companions = GROUPS.get(bucket.group).filter((other) => other !== bucket);
  const inputHeading = bucket.caveats.includes("not minimized") ? "Input, not minimized" : "Minimized input";
  return [
    element("h2", {}, ...withCode(bucket.title)),
    facts(bucket),
    ...section(inputHeading, highlighted(bucket.program), copyButton("Copy", `${bucket.program}\n`)),
    ...commandSection(bucket),
    ...(bucket.explanation ? section("Explanation", element("pre", { id: "explanation" }, bucket.explanation)) : []),
    ...(bucket.message ? section("Message", element("pre", { id: "message" }, bucket.message)) : []),
    ...mentions("Probably the same cause", companions.map((other) => [other, other.evidence]), addressOf),
    ...mentions("May be the same bug", bucket.related.map(([other, how]) => [data.buckets[other], data.strings[how]]), addressOf),
    ...(bucket.frames.length ? section("Stack", stack(bucket)) : []),
  ];
}
