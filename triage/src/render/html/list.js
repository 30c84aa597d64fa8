// The table: one row a group, and only a stretch of the rows at a time.

const ROWS_AT_A_TIME = 200;
const RANKS = new Map(data.buckets.map((bucket, rank) => [bucket, rank]));
const COLUMNS = [
  { field: "status", label: "Status", key: (bucket) => RANKS.get(bucket), cell: badges },
  { field: "title", label: "Bucket", key: (bucket) => bucket.title.replaceAll("`", ""), cell: titleCell },
  { field: "hits", label: "Hits", key: (bucket) => bucket.hits, cell: (bucket) => [bucket.hits], direction: -1 },
  { field: "bytes", label: "Bytes", key: (bucket) => bucket.bytes, cell: (bucket) => [bucket.bytes] },
  { field: "first", label: "Found", key: (bucket) => bucket.first, cell: (bucket) => [minute(bucket.first).slice(5)], direction: -1 },
];
// `groups` are lists of buckets, and those from `start` to `end` have rows.
const list = { groups: [], start: 0, end: 0 };

function badges({ status, baseline, owner }) {
  return [status, baseline, owner === "upstream" && owner].filter(Boolean).map(badge);
}

function titleCell(bucket, group) {
  const others = group.length > 1 ? [`with ${counted(group.length - 1, "more bucket")}`] : [];
  const pass = bucket.title.includes(`${bucket.pass}\``) ? [] : [bucket.pass];
  const about = new Set([bucket.id, bucket.priority, ...pass, ...bucket.caveats, ...others]);
  // A narrow window has no column for the badges.
  const labels = element("div", { className: "labels" }, ...badges(bucket));
  return [labels, ...withCode(bucket.title), element("div", { className: "faint" }, [...about].join(" · "))];
}

// A group's row stands for the bucket that is shown, or else for its first.
function fillRow(row, group, shown) {
  const isSelected = group.includes(shown);
  row.bucket = isSelected ? shown : group[0];
  row.replaceChildren(...COLUMNS.map((column) => element("td", { className: column.field }, ...column.cell(row.bucket, group))));
  return Object.assign(row, { group, className: isSelected ? "selected" : "", ariaSelected: isSelected, tabIndex: -1 });
}

const positionOf = (bucket) => list.groups.findIndex((group) => group.includes(bucket));
const rowAt = (position) => byId("rows").children[position - list.start];

function showRows(start, end, shown) {
  [list.start, list.end] = [Math.max(start, 0), Math.min(end, list.groups.length)];
  const rows = list.groups.slice(list.start, list.end).map((group) => fillRow(element("tr", {}), group, shown));
  byId("rows").replaceChildren(...rows);
  byId("earlier").hidden = list.start === 0;
  byId("more").hidden = list.end === list.groups.length;
  makeTabStop(shown);
}

// Tab stops at one row, and the arrow keys lead to the others.
const tabStop = () => byId("rows").querySelector("[tabindex='0']");

function makeTabStop(shown) {
  if (tabStop()) tabStop().tabIndex = -1;
  const row = rowAt(positionOf(shown)) ?? rowAt(list.start);
  if (row) row.tabIndex = 0;
}

function selectRow(shown) {
  const position = Math.max(positionOf(shown), 0);
  if (position < list.start || position >= list.end) {
    const start = position - (position % ROWS_AT_A_TIME);
    return showRows(start, start + ROWS_AT_A_TIME, shown);
  }
  for (const row of [...byId("rows").querySelectorAll(".selected"), rowAt(position)]) fillRow(row, row.group, shown);
  makeTabStop(shown);
}

// The rows themselves come with the next `selectRow`.
function fillList(buckets, order) {
  Object.assign(list, { groups: [...grouped(sorted(buckets, COLUMNS, order)).values()], start: 0, end: 0 });
  markOrder(byId("columns"), order);
  byId("list").scrollTop = 0;
}
