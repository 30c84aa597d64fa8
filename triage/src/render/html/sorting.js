// Tables that are sorted by a click on a heading. An order is a column's field and a direction, 1 or -1.

// A column has a `field`, a `label`, a `key` to sort by, and the `direction` of its first click if that is not 1.
const columnOf = (columns, { field }) => columns.find((column) => column.field === field);

function sorted(items, columns, order) {
  const { key } = columnOf(columns, order);
  const keyed = items.map((item) => [key(item), item]);
  return keyed.sort(([a], [b]) => order.direction * ((a > b) - (a < b))).map(([, item]) => item);
}

function headings(columns, currentOrder, reorder) {
  return columns.map(({ field, label, direction = 1 }) => {
    const onclick = () =>
      reorder({ field, direction: field === currentOrder().field ? -currentOrder().direction : direction });
    return element("th", { className: field, field }, element("button", { onclick }, label));
  });
}

function markOrder(row, { field, direction }) {
  for (const heading of row.children) {
    heading.ariaSort = heading.field !== field ? null : direction > 0 ? "ascending" : "descending";
  }
}
