// The form above the list. Its values are pairs of a name and a value, as in the address.

// Each field of a bucket that has a menu, with the menu's name.
const MENUS = {
  owner: "Owner",
  status: "Status",
  baseline: "Baseline",
  priority: "Priority",
  kind: "Kind",
  pass: "Pass",
  dialect: "Dialect",
  family: "Family",
  tool: "Tool",
};
// A shorter word of hexadecimal digits, such as "add", is more likely a word.
const ID_START = /^#?([0-9a-f]{4,})$/;

const filterValues = () => [...new FormData(byId("filters"))].filter(([, value]) => value);

function setFilters(given) {
  byId("search").value = given.get("search") ?? "";
  for (const box of byId("hide").querySelectorAll("input")) box.checked = given.has("hide", box.value);
  for (const field of Object.keys(MENUS)) {
    const [menu, value] = [byId(field), given.get(field) ?? ""];
    // The address may be that of another report. Dropping its filter would show more than it asks for.
    if (![...menu.options].some((option) => option.value === value)) menu.append(new Option(`${value} (0)`, value));
    menu.value = value;
    menu.hidden &&= !value;
  }
}

const hasId = (bucket, start) => [bucket.id, ...bucket.aliases].some((id) => id.startsWith(start));

// What a reader sees of a bucket, without addresses and folders.
function searchText(bucket) {
  const { title, status, kind, priority, owner, baseline, pass, caveats, note, url, command, program, message } = bucket;
  const frames = bucket.frames.map(([text]) => data.strings[text]);
  const labels = [status, spaced(status), kind, priority, owner, baseline, pass, ...caveats];
  const output = [message, ...frames].join("\n").replace(/\b0x[0-9a-f]+|[\w.+-]*\//g, "");
  return [title.replaceAll("`", ""), ...labels, note, url, command, program, output, bucket.explanation].join("\n");
}

// A term must start where a word does, or a hump of one: "valid" is not in "invalid", but "cast" is in "BitCastOp".
function finder(term) {
  const pattern = new RegExp(term.replace(/[^\w\s]/g, "\\$&"), "gi");
  const isInWord = (text, at) => at > 0 && /^[A-Za-z][a-z]|^[A-Z]{2}(?![a-z])/.test(text.slice(at - 1, at + 2));
  const [, id] = term.toLowerCase().match(ID_START) ?? [];
  return (bucket) => {
    const text = (bucket.text ??= searchText(bucket));
    for (const { index } of text.matchAll(pattern)) if (!isInWord(text, index)) return true;
    return id !== undefined && hasId(bucket, id);
  };
}

function matchingBuckets() {
  const given = new FormData(byId("filters"));
  const terms = given.get("search").replaceAll("`", "").match(/"[^"]+"|[^\s"]+/g) ?? [];
  const tests = [
    ...Object.keys(MENUS)
      .filter((field) => given.get(field))
      .map((field) => (bucket) => [bucket[field]].flat().includes(given.get(field))),
    ...given.getAll("hide").map((caveat) => (bucket) => !bucket.caveats.includes(caveat)),
    ...terms.map((term) => finder(term.replaceAll('"', ""))),
  ];
  return data.buckets.filter((bucket) => tests.every((test) => test(bucket)));
}

for (const [field, name] of Object.entries(MENUS)) {
  const counts = tally(data.buckets, field);
  const options = counts.map(([value, count]) => new Option(`${value} (${count})`, value));
  const offersChoice = counts.some(([, count]) => count < data.buckets.length);
  const properties = { id: field, name: field, ariaLabel: name, hidden: !offersChoice };
  byId("hide").before(element("select", properties, new Option(`Any ${name.toLowerCase()}`, ""), ...options));
}
for (const [value] of tally(data.buckets, "caveats")) {
  const box = element("input", { type: "checkbox", name: "hide", value, ariaLabel: `Hide ${value}` });
  byId("hide").append(element("label", {}, box, value));
}
if (byId("hide").children.length) byId("hide").prepend(faint("Hide:"));
