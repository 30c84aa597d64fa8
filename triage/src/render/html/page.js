// What is shown, and its place in the browser's history. The address names the bucket; the entry's state has the rest.

const STEPS = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: Infinity, Home: -Infinity };
const view = { order: { column: 0, direction: 1 }, matches: [], shown: undefined, lastChange: null };

// A run of changes of one kind, such as typing a word, is one step for the Back button.
function remember(change) {
  const method = change && change === view.lastChange ? "replaceState" : "pushState";
  view.lastChange = change;
  history[method]({ filters: filterValues(), order: view.order }, "", `#${view.shown?.id ?? ""}`);
}

function show(bucket, excuse = "No bucket to show.") {
  view.shown = bucket;
  selectRow(bucket);
  byId("detail").replaceChildren(...(bucket ? details(bucket) : [excuse]));
  byId("detail").scrollTop = 0;
}

function drawPlots() {
  const choosePass = (pass) => {
    byId("pass").value = byId("pass").value === pass ? "" : pass;
    refilter();
    byId("pass").focus();
  };
  // Its figures take their share of the width first.
  drawCoverage(1);
  const width = byId("over-time").clientWidth;
  drawCoverage(width);
  byId("over-time").replaceChildren(plotOverTime(view.matches, width));
  byId("by-pass").replaceChildren(...plotByPass(view.matches, choosePass));
}

function applyFilters() {
  view.matches = matchingBuckets();
  fillList(view.matches, view.order);
  const groups = list.groups.length < view.matches.length ? `, in ${counted(list.groups.length, "group")}` : "";
  byId("matches").textContent = `${figure(view.matches.length)} of ${counted(data.buckets.length, "bucket")}${groups}`;
  drawPlots();
}

function refilter(change, kept = view.shown) {
  applyFilters();
  show(view.matches.includes(kept) ? kept : list.groups[0]?.[0]);
  remember(change);
}

function sortBy(column) {
  const direction = column === view.order.column ? -view.order.direction : (COLUMNS[column].direction ?? 1);
  view.order = { column, direction };
  refilter("order", null);
}

// Brings both the row and its bucket into the window.
function reveal() {
  (matchMedia("(max-width: 1000px)").matches ? byId("list").parentNode : byId("filters")).scrollIntoView();
  rowAt(positionOf(view.shown))?.scrollIntoView({ block: "nearest" });
}

function openBucket(bucket, change) {
  show(bucket);
  remember(change);
  rowAt(positionOf(bucket)).focus({ preventScroll: true });
  reveal();
}

function followAddress() {
  if (history.state) {
    setFilters(history.state.filters);
    view.order = history.state.order;
  }
  const start = location.hash.slice(1).toLowerCase();
  const named = start ? data.buckets.filter((bucket) => hasId(bucket, start)) : [];
  const bucket = named.length === 1 ? named[0] : undefined;
  if (bucket && !matchingBuckets().includes(bucket)) setFilters([]);
  applyFilters();
  const excuse = named.length ? `The ids of ${figure(named.length)} buckets start with ${start}.` : `This report has no bucket ${start}.`;
  if (start) show(bucket, excuse);
  else show(list.groups[0]?.[0]);
  view.lastChange = null;
  history.replaceState({ filters: filterValues(), order: view.order }, "", bucket && `#${bucket.id}`);
  if (start) reveal();
}

function onRowKey(event) {
  const row = event.target.closest("tr");
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key === "Enter") {
    openBucket(row.bucket, "keys");
    byId("detail").focus({ preventScroll: true });
  } else if (Object.hasOwn(STEPS, event.key)) {
    event.preventDefault();
    const position = Math.min(Math.max(positionOf(row.bucket) + STEPS[event.key], 0), list.groups.length - 1);
    openBucket(list.groups[position][0], "keys");
  }
}

function extendRows(earlier, later) {
  const firstAdded = earlier ? list.start - 1 : list.end;
  showRows(list.start - earlier, list.end + later, view.shown);
  rowAt(firstAdded).focus();
}

for (const [index, { field, label }] of COLUMNS.entries()) {
  byId("columns").append(element("th", { className: field }, element("button", { onclick: () => sortBy(index) }, label)));
}
const hits = data.buckets.reduce((sum, bucket) => sum + bucket.hits, 0);
const statuses = tally(data.buckets, "status").map(([status, count]) => `${figure(count)} ${spaced(status)}`);
const totals = [data.store, counted(data.buckets.length, "bucket"), statuses.join(", "), counted(hits, "hit"), `${minute(data.made)} UTC`];
byId("totals").textContent = totals.filter(Boolean).join(" · ");
byId("damage").hidden = data.damage.length === 0;
byId("damage").textContent = `Left out, being damaged in the store: ${data.damage.join(", ")}`;

byId("filters").oninput = (event) => refilter(event.target.id === "search" ? "search" : null);
byId("filters").onsubmit = (event) => {
  event.preventDefault();
  if (view.shown) openBucket(view.shown, "search");
};
byId("rows").onclick = (event) => openBucket(event.target.closest("tr").bucket);
byId("rows").onkeydown = onRowKey;
byId("detail").onkeydown = (event) => {
  if (event.key === "Escape") rowAt(positionOf(view.shown))?.focus();
};
byId("earlier").onclick = () => extendRows(ROWS_AT_A_TIME, 0);
byId("more").onclick = () => extendRows(0, ROWS_AT_A_TIME);
history.scrollRestoration = "manual";
onpopstate = followAddress;
onresize = drawPlots;
followAddress();
