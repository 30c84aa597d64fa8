const DAY = 86400000;

function plotOverTime(buckets, width) {
  const [left, right, top, bottom] = [44, width - 8, 8, 138];
  const plot = shape("svg", { viewBox: `0 0 ${width} 160`, role: "img", "aria-label": "Buckets over time" });
  if (buckets.length === 0) return plot;
  const times = buckets.map((bucket) => bucket.first).sort((a, b) => a - b);
  const start = times[0];
  const span = Math.max(1000, buckets.reduce((latest, bucket) => Math.max(latest, bucket.last), start) - start);
  const x = (time) => (left + ((time - start) / span) * (right - left)).toFixed(1);
  const y = (count) => (bottom - (count / times.length) * (bottom - top)).toFixed(1);

  for (const count of new Set([0, Math.round(times.length / 2), times.length])) {
    plot.append(shape("line", { x1: left, x2: right, y1: y(count), y2: y(count) }));
    plot.append(shape("text", { x: left - 6, y: y(count), dy: 4, "text-anchor": "end" }, count));
  }
  const label = (time) => (span > DAY ? minute(time) : utc(time).slice(11, 19));
  for (const [share, anchor] of [[0, "start"], [0.5, "middle"], [1, "end"]]) {
    const time = start + share * span;
    plot.append(shape("text", { x: x(time), y: bottom + 16, "text-anchor": anchor }, label(time)));
  }
  const steps = `M${left},${bottom}${times.map((time, index) => `H${x(time)}V${y(index + 1)}`).join("")}H${right}`;
  plot.append(shape("path", { class: "area", d: `${steps}V${bottom}Z` }), shape("path", { class: "curve", d: steps }));
  return plot;
}

function plotByPass(buckets, choose) {
  const passes = tally(buckets, "pass").slice(0, 8);
  return passes.map(([pass, count]) => {
    const bar = element("i", {});
    bar.style.width = `${(85 * count) / passes[0][1]}%`;
    const properties = { className: "bar", title: `Show only ${pass}`, onclick: () => choose(pass) };
    return element("button", properties, element("code", {}, pass), element("span", {}, bar, count));
  });
}
