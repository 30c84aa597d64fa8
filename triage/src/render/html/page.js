// What is shown, the keys, and the browser's history.

const STEPS = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: Infinity, Home: -Infinity };
const view = { order: FIRST_ORDER, matches: [], shown: undefined, lastChange: null };

// A run of changes of one kind, such as typing a word, is one step for the Back button.
function remember(change) {
  const method = change && change === view.lastChange ? "replaceState" : "pushState";
  view.lastChange = change;
  history[method](null, "", addressOf(view.shown, view.order));
}

function show(bucket, excuse = "No bucket matches.") {
  view.shown = bucket;
  selectRow(bucket);
  const isFilteredOut = bucket && !view.matches.includes(bucket);
  const notice = isFilteredOut ? [element("p", { id: "outside" }, "The filters keep this bucket out of the list.")] : [];
  byId("detail").replaceChildren(...notice, ...(bucket ? details(bucket, (other) => addressOf(other, view.order)) : [excuse]));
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
  byId("clear").disabled = filterValues().length === 0;
  drawPlots();
}

// A new list is read from its top.
function refilter(change) {
  applyFilters();
  show(list.groups[0]?.[0]);
  remember(change);
}

function sortBy(order) {
  view.order = order;
  refilter("order");
}

// Brings both the row and its bucket into the window.
function reveal() {
  (matchMedia("(max-width: 1000px)").matches ? byId("list").parentNode : byId("filters")).scrollIntoView();
  rowAt(positionOf(view.shown))?.scrollIntoView({ block: "nearest" });
}

const focusList = (options) => (tabStop() ?? byId("search")).focus(options);

function openBucket(bucket, change) {
  show(bucket);
  remember(change);
  focusList({ preventScroll: true });
  reveal();
}

function followAddress() {
  const { idStart, filters, order } = readAddress();
  setFilters(filters);
  Object.assign(view, { order, lastChange: null });
  applyFilters();
  if (!idStart) return show(list.groups[0]?.[0]);
  const named = data.buckets.filter((bucket) => hasId(bucket, idStart));
  const bucket = named.length === 1 ? named[0] : undefined;
  const several = `The ids of ${figure(named.length)} buckets start with ${idStart}.`;
  show(bucket, named.length ? several : `This report has no bucket ${idStart}.`);
  if (bucket) history.replaceState(null, "", addressOf(bucket, order));
  // What had the focus has just been replaced, unless the reader is in the form.
  if (!byId("filters").contains(document.activeElement)) focusList({ preventScroll: true });
  reveal();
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

function totals() {
  const hits = data.buckets.reduce((sum, bucket) => sum + bucket.hits, 0);
  const counts = (field) => tally(data.buckets, field).map(([value, count]) => `${figure(count)} ${spaced(value)}`).join(", ");
  const owners = tally(data.buckets, "owner").length > 1 && counts("owner");
  const parts = [data.store, counted(data.buckets.length, "bucket"), owners, counts("status"), counted(hits, "hit")];
  return [...parts, `${minute(data.made)} UTC`].filter(Boolean).join(" · ");
}

function baselines() {
  const counts = tally(data.buckets, "baseline").map(([age, count]) => `${age}: ${figure(count)}`);
  return counts.length ? `Compared with ${data.baselines.join(", ")} · ${counts.join(" · ")}` : "";
}

byId("columns").append(...headings(COLUMNS, () => view.order, sortBy));
byId("totals").textContent = totals();
byId("baselines").textContent = baselines();
byId("damage").hidden = data.damage.length === 0;
byId("damage").textContent = `Left out, being damaged in the store: ${data.damage.join(", ")}`;

byId("filters").oninput = (event) => refilter(event.target.id === "search" ? "search" : null);
byId("filters").onsubmit = (event) => {
  event.preventDefault();
  if (view.shown) openBucket(view.shown, "search");
};
byId("clear").onclick = () => {
  setFilters(new URLSearchParams());
  refilter();
  byId("search").focus();
};
byId("rows").onclick = (event) => openBucket(event.target.closest("tr").bucket);
byId("rows").onkeydown = onRowKey;
byId("detail").onkeydown = (event) => {
  if (event.key === "Escape") focusList();
};
byId("earlier").onclick = () => extendRows(ROWS_AT_A_TIME, 0);
byId("more").onclick = () => extendRows(0, ROWS_AT_A_TIME);
history.scrollRestoration = "manual";
onpopstate = followAddress;
onresize = drawPlots;
followAddress();
