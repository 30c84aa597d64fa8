const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

// Children that are strings become text nodes, which is what keeps a hostile log from being markup.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const utc = (time) => new Date(Math.min(time, 253402300799000)).toISOString().replace("T", " ");
const minute = (time) => utc(time).slice(0, 16);
const figure = (count) => count.toLocaleString("en");
const counted = (count, noun, plural = `${noun}s`) => `${figure(count)} ${count === 1 ? noun : plural}`;
const spaced = (name) => name.replace("-", " ");
const badge = (label) => element("span", { className: `badge ${label.replaceAll(" ", "-")}` }, spaced(label));
const faint = (...children) => element("span", { className: "faint" }, ...children);
const withCode = (title) => title.split("`").map((part, index) => (index % 2 ? element("code", {}, part) : part));

// The buckets of each group, in their order. Each group comes where its first bucket does.
const grouped = (buckets) => Map.groupBy(buckets, (bucket) => bucket.group);

// Pairs of a field's value and how many buckets have it, commonest first. A field may hold a list, or null.
function tally(buckets, field) {
  const counts = new Map();
  for (const value of buckets.flatMap((bucket) => bucket[field] ?? [])) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1] || a[0].localeCompare(b[0]));
}
