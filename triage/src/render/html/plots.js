const DAY = 86400000;

// A plot of counts from 0 to `most` over a span of time from 0, and the functions that place a point in it.
function axes(name, width, span, most, timeLabel) {
  const [left, right, top, bottom] = [16 + 7 * figure(most).length, width - 8, 8, 138];
  const plot = shape("svg", { viewBox: `0 0 ${width} 160`, role: "img", "aria-label": name });
  const x = (time) => (left + (time / span) * (right - left)).toFixed(1);
  const y = (count) => (bottom - (count / Math.max(most, 1)) * (bottom - top)).toFixed(1);
  for (const count of new Set([0, Math.round(most / 2), most])) {
    plot.append(shape("line", { x1: left, x2: right, y1: y(count), y2: y(count) }));
    plot.append(shape("text", { x: left - 6, y: y(count), dy: 4, "text-anchor": "end" }, figure(count)));
  }
  for (const [share, anchor] of [[0, "start"], [0.5, "middle"], [1, "end"]]) {
    plot.append(shape("text", { x: x(share * span), y: bottom + 16, "text-anchor": anchor }, timeLabel(share * span)));
  }
  return { plot, x, y };
}

function plotOverTime(buckets, width) {
  if (buckets.length === 0) return faint("No buckets.");
  const times = buckets.map((bucket) => bucket.first).sort((a, b) => a - b);
  const start = times[0];
  const span = Math.max(1000, buckets.reduce((latest, bucket) => Math.max(latest, bucket.last), start) - start);
  const label = (time) => (span > DAY ? minute(start + time) : utc(start + time).slice(11, 19));
  const { plot, x, y } = axes("Buckets over time", width, span, times.length, label);
  const rises = times.map((time, index) => `H${x(time - start)}V${y(index + 1)}`);
  const steps = `M${x(0)},${y(0)}${rises.join("")}H${x(span)}`;
  plot.append(shape("path", { class: "area", d: `${steps}V${y(0)}Z` }), shape("path", { class: "curve", d: steps }));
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

// One line a campaign. The last is the latest.
function plotCoverage(campaigns, width) {
  const most = (field) => Math.max(1, ...campaigns.flat().map((sample) => sample[field]));
  const label = (seconds) => (most("seconds") >= 600 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds)} s`);
  const { plot, x, y } = axes("Blocks reached over time", width, most("seconds"), most("blocks"), label);
  for (const samples of campaigns) {
    const points = samples.map((sample) => `${x(sample.seconds)},${y(sample.blocks)}`).join(" ");
    plot.append(shape("polyline", { class: samples === campaigns.at(-1) ? "curve" : "curve earlier", points }));
  }
  return plot;
}
