// The roofline and the memory chart.

const PLOT = {width: 640, height: 300, left: 84, right: 620, top: 16, bottom: 262};
const ENGINE_COLOURS = {cube: 'var(--accent)', vector: 'var(--green)', mixed: 'var(--violet)', ai_cpu: 'var(--warm)'};

// Each tick is [position, label].
function plot(title, xTicks, yTicks) {
  const {width, height, left, right, top, bottom} = PLOT;
  return shape('svg', {viewBox: `0 0 ${width} ${height}`, role: 'img', 'aria-label': title},
    ...xTicks.flatMap(([x, label]) => [
      shape('line', {class: 'grid', x1: x, x2: x, y1: top, y2: bottom}),
      shape('text', {x, y: bottom + 15, 'text-anchor': 'middle'}, label)]),
    ...yTicks.flatMap(([y, label]) => [
      shape('line', {class: 'grid', x1: left, x2: right, y1: y, y2: y}),
      shape('text', {x: left - 6, y: y + 4, 'text-anchor': 'end'}, label)]),
    shape('text', {x: (left + right) / 2, y: height - 4, 'text-anchor': 'middle'}, title));
}

// Whole decades around the values.
function logScale(values, from, to, label) {
  const low = Math.floor(Math.log10(Math.min(...values))), high = Math.ceil(Math.log10(Math.max(...values)) + 0.05);
  const place = (value) => from + (to - from) * (Math.log10(value) - low) / (high - low);
  const ticks = Array.from({length: high - low + 1}, (_, i) => 10 ** (low + i));
  return {place, least: 10 ** low, most: 10 ** high, ticks: ticks.map((value) => [place(value), label(value)])};
}

// Gives a map from kernels to their circles, or null if there is nothing to draw.
function drawRoofline(parent, {chip, kernels}, onChoose) {
  const points = kernels.filter((kernel) => kernel.gflops > 0 && kernel.bytes > 0).slice(0, 500);
  const roofs = [['cube', chip.cube_gflops], ['vector', chip.vector_gflops]].filter(([, peak]) => peak > 0);
  const rate = chip.memory_gb_per_s;
  if (!points.length || !roofs.length || !rate) return null;
  const intensity = (kernel) => kernel.flops / kernel.bytes;
  const x = logScale([...points.map(intensity), ...roofs.flatMap(([, peak]) => [peak / rate / 2, peak / rate * 2])],
    PLOT.left, PLOT.right, format.large);
  const y = logScale([...points.map((kernel) => kernel.gflops), ...roofs.map(([, peak]) => peak * 1.5), x.least * rate],
    PLOT.bottom, PLOT.top, format.flopRate);
  const chart = plot('FLOP for each byte of global-memory traffic', x.ticks, y.ticks);
  for (const [name, peak] of roofs) {
    const corners = [[x.least, x.least * rate], [peak / rate, peak], [x.most, peak]];
    chart.append(
      shape('polyline', {class: 'roof', points: corners.map(([a, b]) => [x.place(a), y.place(b)]).join(' ')}),
      shape('text', {x: PLOT.right - 4, y: y.place(peak) - 5, 'text-anchor': 'end'}, `${name}, ${format.flopRate(peak)}`));
  }
  const circles = new Map(points.map((kernel) => [kernel, shape('circle', {
    cx: x.place(intensity(kernel)), cy: y.place(kernel.gflops), r: 3 + 9 * Math.sqrt(kernel.share),
    fill: ENGINE_COLOURS[kernel.engine] ?? 'var(--grey)', onclick: () => onChoose(kernel),
    ...tipped(`${kernel.name}\n${format.flopRate(kernel.gflops)} at ${format.large(intensity(kernel))} FLOP a byte\n` +
      `${format.share(kernel.share)} of kernel time`),
  })]));
  chart.append(...circles.values());
  parent.append(chart, legend(Object.entries(ENGINE_COLOURS).filter(([engine]) => points.some((k) => k.engine === engine))),
    element('p', {class: 'muted'}, `The roofs are fp16 peaks, and the slope is the memory's ${format.rate(rate)}. ` +
      'A kernel that L2 serves can lie above it. Area shows time.'));
  return circles;
}

// A step line that keeps the highest and the last value of each pixel.
function stepPath(points, x, y) {
  let path = `M${PLOT.left},${PLOT.bottom}`, at = PLOT.left, most = 0, last = 0;
  for (let i = 0; i < points.length; i += 2) {
    const next = Math.round(x(points[i]));
    if (next > at) {
      path += `V${y(most)}V${y(last)}H${next}`;
      [at, most] = [next, last];
    }
    last = points[i + 1];
    most = Math.max(most, last);
  }
  return `${path}V${y(most)}V${y(last)}H${PLOT.right}V${PLOT.bottom}`;
}

function drawMemory(parent, {total_ns: total, peak_memory_bytes: peak, devices}, series) {
  if (!total || !peak) return false;
  const unit = 1024 ** Math.floor(Math.log2(peak) / 10), byteStep = unit * roundStep(peak / unit, 5);
  const timeStep = roundStep(total, 6), top = Math.ceil(peak / byteStep) * byteStep;
  const x = (ns) => PLOT.left + (PLOT.right - PLOT.left) * Math.min(ns / total, 1);
  const y = (bytes) => PLOT.bottom + (PLOT.top - PLOT.bottom) * bytes / top;
  const multiples = (step, end) => Array.from({length: Math.floor(end / step + 1e-9) + 1}, (_, i) => i * step);
  const chart = plot('Simulated time', multiples(timeStep, total).map((ns) => [x(ns), tickLabel(ns, timeStep, total)]),
    multiples(byteStep, top).map((bytes) => [y(bytes), format.bytes(bytes)]));
  const colour = (i) => `hsl(${215 + 137 * i} 60% 55%)`;
  series.forEach((points, i) => chart.append(shape('path', {
    d: stepPath(points, x, y), stroke: colour(i), fill: colour(i), 'fill-opacity': 0.2 / series.length})));
  parent.append(chart, legend(devices.map((device, i) =>
    [`${device.name}: peak ${format.bytes(device.peak_memory_bytes)}`, colour(i)])));
  return true;
}
