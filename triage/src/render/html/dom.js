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
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const badge = (status) => element("span", { className: `badge ${status}` }, status.replace("-", " "));
const withCode = (title) => title.split("`").map((part, index) => (index % 2 ? element("code", {}, part) : part));

// Pairs of a field's value and how many buckets have it, commonest first.
function tally(buckets, field) {
  const counts = new Map();
  for (const bucket of buckets) counts.set(bucket[field], (counts.get(bucket[field]) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1] || a[0].localeCompare(b[0]));
}
