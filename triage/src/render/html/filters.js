// The form above the list. Its values are a list of pairs, so that the browser's history can hold them.

const CHOICES = ["status", "kind", "pass", "dialects"];
// A shorter word of hexadecimal digits, such as "add", is more likely a word.
const ID_START = /^#?([0-9a-f]{4,})$/;

const filterValues = () => [...new FormData(byId("filters"))];

function setFilters(values) {
  const given = new URLSearchParams(values);
  for (const control of byId("filters").elements) {
    if (control.type === "checkbox") control.checked = given.has(control.name, control.value);
    else control.value = given.get(control.name) ?? "";
  }
}

const hasId = (bucket, start) => [bucket.id, ...bucket.aliases].some((id) => id.startsWith(start));

// What a reader sees of a bucket, without addresses and folders.
function searchText(bucket) {
  const { title, status, kind, priority, pass, caveats, note, url, command, program, message } = bucket;
  const frames = bucket.frames.map(([text]) => data.strings[text]);
  const words = [title.replaceAll("`", ""), status, spaced(status), kind, priority, pass, ...caveats, note, url];
  const output = [message, ...frames].join("\n").replace(/\b0x[0-9a-f]+|[\w.+-]*\//g, "");
  return [...words, command, program, output].join("\n").toLowerCase();
}

function matchingBuckets() {
  const given = new FormData(byId("filters"));
  const words = given.get("search").toLowerCase().replaceAll("`", "").split(/\s+/).filter(Boolean);
  const chosen = CHOICES.filter((field) => given.get(field));
  const hidden = given.getAll("hide");
  const has = (bucket, word) =>
    (bucket.text ??= searchText(bucket)).includes(word) || (ID_START.test(word) && hasId(bucket, word.match(ID_START)[1]));
  return data.buckets.filter(
    (bucket) =>
      chosen.every((field) => [bucket[field]].flat().includes(given.get(field))) &&
      !hidden.some((caveat) => bucket.caveats.includes(caveat)) &&
      words.every((word) => has(bucket, word)),
  );
}

for (const field of CHOICES) {
  for (const [value, count] of tally(data.buckets, field)) byId(field).append(new Option(`${value} (${count})`, value));
}
for (const [value] of tally(data.buckets, "caveats")) {
  const box = element("input", { type: "checkbox", name: "hide", value, ariaLabel: `Hide ${value}` });
  byId("hide").append(element("label", {}, box, value));
}
if (byId("hide").children.length) byId("hide").prepend(faint("Hide:"));
