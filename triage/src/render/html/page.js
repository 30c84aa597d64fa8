const ROWS_AT_A_TIME = 200;
const URGENCY = ["came-back", "new", "known", "fixed", "ignored"];
const FILTERS = ["status", "kind", "pass"];
const COLUMNS = [
  { field: "status", label: "Status", key: (bucket) => URGENCY.indexOf(bucket.status), cell: (bucket) => [badge(bucket.status)] },
  { field: "title", label: "Bucket", key: (bucket) => bucket.title.replaceAll("`", ""), cell: titleCell },
  { field: "hits", label: "Hits", key: (bucket) => bucket.hits, cell: (bucket) => [bucket.hits], direction: -1 },
  { field: "bytes", label: "Bytes", key: (bucket) => bucket.bytes, cell: (bucket) => [bucket.bytes] },
  { field: "first", label: "Found", key: (bucket) => bucket.first, cell: (bucket) => [minute(bucket.first).slice(5)], direction: -1 },
];
const view = { column: COLUMNS[0], direction: 1, matches: [], rows: new Map() };

function titleCell(bucket) {
  const about = [bucket.id, bucket.pass, ...bucket.caveats].join(" · ");
  return [...withCode(bucket.title), element("div", { className: "faint" }, about)];
}

function select(bucket) {
  for (const [shown, row] of view.rows) row.classList.toggle("selected", shown === bucket);
  byId("detail").replaceChildren(...(bucket ? details(bucket) : ["No bucket to show."]));
}

function addRows() {
  for (const bucket of view.matches.slice(view.rows.size, view.rows.size + ROWS_AT_A_TIME)) {
    const open = () => (location.hash = bucket.id);
    const cells = COLUMNS.map((column) => element("td", { className: column.field }, ...column.cell(bucket)));
    const row = element("tr", { tabIndex: 0, onclick: open, onkeydown: (event) => event.key === "Enter" && open() }, ...cells);
    view.rows.set(bucket, row);
    byId("rows").append(row);
  }
  byId("more").hidden = view.rows.size === view.matches.length;
}

function matches() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const chosen = FILTERS.map((field) => [field, byId(field).value]).filter(([, value]) => value);
  const text = (bucket) => (bucket.text ??= [bucket.id, bucket.title, bucket.command, bucket.program].join(" ").toLowerCase());
  const isMatch = (bucket) =>
    chosen.every(([field, value]) => bucket[field] === value) && words.every((word) => text(bucket).includes(word));
  const keyed = data.buckets.filter(isMatch).map((bucket) => [view.column.key(bucket), bucket]);
  return keyed.sort(([a], [b]) => view.direction * ((a > b) - (a < b))).map(([, bucket]) => bucket);
}

function drawPlots() {
  byId("over-time").replaceChildren(plotOverTime(view.matches, byId("over-time").clientWidth));
  byId("by-pass").replaceChildren(...plotByPass(view.matches, (pass) => {
    byId("pass").value = byId("pass").value === pass ? "" : pass;
    refresh();
  }));
}

const linked = (buckets) => buckets.find((bucket) => `#${bucket.id}` === location.hash);

function refresh() {
  view.matches = matches();
  view.rows.clear();
  byId("rows").replaceChildren();
  addRows();
  byId("matches").textContent = `${view.matches.length.toLocaleString("en")} of ${counted(data.buckets.length, "bucket")}`;
  for (const column of COLUMNS) {
    column.header.ariaSort = column !== view.column ? null : view.direction > 0 ? "ascending" : "descending";
  }
  drawPlots();
  select(linked(view.matches) ?? view.matches[0]);
}

function sortBy(column) {
  view.direction = column === view.column ? -view.direction : (column.direction ?? 1);
  view.column = column;
  refresh();
}

for (const column of COLUMNS) {
  column.header = element("th", { className: column.field }, element("button", { onclick: () => sortBy(column) }, column.label));
  byId("columns").append(column.header);
}
for (const field of FILTERS) {
  for (const [value, count] of tally(data.buckets, field)) byId(field).append(new Option(`${value} (${count})`, value));
  byId(field).onchange = refresh;
}
const hits = data.buckets.reduce((sum, bucket) => sum + bucket.hits, 0);
const statuses = tally(data.buckets, "status").map(([status, count]) => `${count} ${status.replace("-", " ")}`);
const totals = [data.store, counted(data.buckets.length, "bucket"), statuses.join(", "), counted(hits, "hit"), `${minute(data.made)} UTC`];
byId("totals").textContent = totals.filter(Boolean).join(" · ");
byId("search").oninput = refresh;
byId("more").onclick = addRows;
onhashchange = () => select(linked(data.buckets) ?? view.matches[0]);
onresize = drawPlots;
refresh();
