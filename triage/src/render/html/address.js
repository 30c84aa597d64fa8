// The address holds all that a reader chose, as `#ID?kind=signal&sort=-hits`, so that it can be sent to another.

const FIRST_ORDER = { field: "status", direction: 1 };

function addressOf(bucket, order) {
  const query = new URLSearchParams(filterValues());
  if (order.field !== FIRST_ORDER.field || order.direction !== FIRST_ORDER.direction) {
    query.set("sort", (order.direction < 0 ? "-" : "") + order.field);
  }
  return `#${bucket?.id ?? ""}${query.size ? "?" : ""}${query}`;
}

function readAddress() {
  const [, id, query] = location.hash.match(/^#?([^?]*)\??(.*)/s);
  const filters = new URLSearchParams(query);
  const [, minus, field] = (filters.get("sort") ?? "").match(/^(-?)(.*)/s);
  const order = { field, direction: minus ? -1 : 1 };
  return { idStart: id.toLowerCase(), filters, order: columnOf(COLUMNS, order) ? order : FIRST_ORDER };
}
