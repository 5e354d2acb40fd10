// The timeline's data: lanes of spans in typed arrays, as page.c wrote them. Times are nanoseconds.

const Kind = {kernel: 0, collective: 1, copy: 2, call: 3, range: 4, instruction: 5, stall: 6, wait: 7};

// The first index in [low, high) that passes a test which, once passed, always passes.
function firstIndex(low, high, passes) {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (passes(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

// Spans of one lane that do not overlap, so both their starts and their ends are in order.
class Track {
  constructor(lane, members) {
    this.lane = lane;
    this.members = members;
    this.busyBefore = new Float64Array(members.length + 1);
    members.forEach((span, i) => {
      this.busyBefore[i + 1] = this.busyBefore[i] + lane.end[span] - lane.start[span];
    });
  }

  firstEndingAt(time, from = 0) {
    return firstIndex(from, this.members.length, (i) => this.lane.end[this.members[i]] >= time);
  }

  // Calls paint(span, from, to, cover) at most twice for each pixel, however many spans there are.
  // `cover` is the busy share of a pixel that several spans share.
  visit(from, to, pixel, paint) {
    const {start, end} = this.lane;
    for (let i = this.firstEndingAt(from); i < this.members.length;) {
      const span = this.members[i];
      if (start[span] > to) break;
      const edge = from + (Math.floor((start[span] - from) / pixel) + 1) * pixel;
      const next = end[span] - start[span] >= pixel ? i + 1 : this.firstEndingAt(edge, i + 1);
      if (next === i + 1) paint(span, start[span], end[span], 1);
      else paint(span, edge - pixel, edge, (this.busyBefore[next] - this.busyBefore[i]) / pixel);
      i = next;
    }
  }

  nearest(time, reach) {
    const i = this.firstEndingAt(time);
    const distance = (span) => Math.max(0, this.lane.start[span] - time, time - this.lane.end[span]);
    return [this.members[i], this.members[i - 1]]
      .filter((span) => span !== undefined && distance(span) <= reach)
      .sort((a, b) => distance(a) - distance(b))[0];
  }
}

class Lane {
  constructor(columns, index) {
    const {group, title, isCore, rows, count, perNs} = columns;
    Object.assign(this, {group, title, isCore, rows, count, index});
    const types = {name: Uint32Array, kind: Uint8Array, row: Uint8Array, detail: Float64Array,
      pc: Uint32Array, causeLane: Int32Array, gap: Float64Array, duration: Float64Array,
      causeStep: Int32Array};
    const read = (key) => Array.isArray(columns[key]) ? new types[key](columns[key])
      : new types[key](count).fill(columns[key]);
    for (const key of ['name', 'kind', 'row', 'detail', 'pc', 'causeLane']) this[key] = read(key);
    [this.start, this.end, this.causeSpan] = [read('gap'), read('duration'), read('causeStep')];
    for (let i = 0, at = 0; i < count; i++) {
      at += this.start[i];
      this.start[i] = at / perNs;
      this.end[i] = (at + this.end[i]) / perNs;
      if (i) this.causeSpan[i] += this.causeSpan[i - 1];
    }
    this.tracks = this.tracksOf(() => true);
    this.matches = null;
  }

  where(test) {
    const found = new Uint32Array(this.count);
    let count = 0;
    for (let i = 0; i < this.count; i++) if (test(i)) found[count++] = i;
    return found.slice(0, count);
  }

  tracksOf(test) {
    return Array.from({length: this.rows}, (_, row) =>
      new Track(this, this.where((i) => this.row[i] === row && test(i))));
  }
}

// These take and give places: {lane, span}.

function causeOf(lanes, {lane, span}) {
  const source = lanes[lane.causeLane[span]];
  return source ? {lane: source, span: lane.causeSpan[span]} : null;
}

function effectsOf(lanes, {lane, span}) {
  return lanes.filter((other) => other.isCore === lane.isCore && (!lane.isCore || other.group === lane.group))
    .flatMap((other) => Array.from(
      other.where((i) => other.causeLane[i] === lane.index && other.causeSpan[i] === span),
      (found) => ({lane: other, span: found})));
}

function nextMatch(lanes, after, backwards) {
  const sign = backwards ? -1 : 1;
  const order = (a, b) => sign * (a.lane.start[a.span] - b.lane.start[b.span] ||
    a.lane.index - b.lane.index || a.span - b.span);
  const candidates = lanes.flatMap((lane) => (lane.matches ?? []).flatMap(({members}) => {
    const place = (i) => ({lane, span: members[backwards ? members.length - 1 - i : i]});
    const i = firstIndex(0, members.length, (at) => !after || order(place(at), after) > 0);
    return i < members.length ? [place(i)] : [];
  }));
  return candidates.sort(order)[0] ?? (after && nextMatch(lanes, null, backwards));
}
