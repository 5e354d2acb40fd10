// The timeline's view: drawing on a canvas, and moving about in it.

const LABEL_WIDTH = 190, AXIS_HEIGHT = 22, ROW_HEIGHT = 20, MAX_HEIGHT = 520, MAX_ARROWS = 300;

// Instructions take their pipe's hue, and copies and collectives those of the overview.
const PIPE_HUES = {scalar: 40, vector: 155, cube: 215, mte1: 320, mte2: 25, mte3: 270, fixpipe: 190};
const KIND_HUES = {[Kind.copy]: 155, [Kind.collective]: 270};

function hueOf(text) {
  let hash = 7;
  for (const letter of text.split(/[ .]/, 1)[0]) hash = Math.imul(hash ^ letter.codePointAt(0), 16777619);
  return (hash >>> 8) % 360;
}

class Timeline {
  // onSelect(place) hears of each selection; describe(place) gives a span's text.
  constructor(data, {onSelect, describe}) {
    Object.assign(this, {texts: data.texts, kernels: data.report.kernels,
      total: Math.max(data.report.total_ns, 1), onSelect, describe});
    this.lanes = data.lanes.map((columns, index) => new Lane(columns, index));
    this.colours = new Map();
    this.box = byId('timeline');
    [this.canvas, this.spacer] = this.box.children;
    this.groups = [];
    for (const lane of this.lanes) {
      if (this.groups.at(-1)?.title !== lane.group) {
        const open = !lane.isCore || !this.groups.some((group) => group.lanes[0].isCore);
        this.groups.push({title: lane.group, lanes: [], open});
      }
      this.groups.at(-1).lanes.push(lane);
    }
    this.links = [];
    this.listen();
    this.layOut();
    this.showKernels();
  }

  // ---- The view ----

  layOut() {
    this.rows = [];
    for (const group of this.groups) {
      this.rows.push({group});
      for (const lane of group.lanes) {
        lane.firstRow = this.rows.length - (group.open ? 0 : 1);
        lane.open = group.open;
        if (group.open) lane.tracks.forEach((track, depth) => this.rows.push({lane, track, depth}));
      }
    }
    const needed = AXIS_HEIGHT + this.rows.length * ROW_HEIGHT;
    this.height = Math.min(needed, MAX_HEIGHT);
    this.box.style.height = this.height + 2 + 'px';
    this.canvas.style.height = this.height + 'px';
    this.canvas.style.width = '100%';
    this.spacer.style.height = needed - this.height + 'px';
    this.redraw();
  }

  get pixel() {
    return (this.to - this.from) / Math.max(this.box.clientWidth - LABEL_WIDTH, 1);
  }

  show(from, to) {
    const length = Math.min(Math.max(to - from, 2), this.total * 1.04);
    this.from = Math.min(Math.max((from + to - length) / 2, -0.02 * this.total), 1.02 * this.total - length);
    this.to = this.from + length;
    this.redraw();
  }

  frame(from, to, margin) {
    this.show(from - margin * (to - from), to + margin * (to - from));
  }

  causeTime(lane, span) {
    return this.lanes[lane.causeLane[span]]?.start[lane.causeSpan[span]];
  }

  showKernels() {
    let [from, to] = [Infinity, 0];
    for (const lane of this.lanes.filter((each) => each.kind.includes(Kind.kernel))) {
      const first = lane.kind.indexOf(Kind.kernel);
      from = Math.min(from, this.causeTime(lane, first) ?? lane.start[first]);
      to = Math.max(to, lane.end[lane.kind.lastIndexOf(Kind.kernel)]);
    }
    if (from < to) this.frame(from, to, 0.02);
    else this.frame(0, this.total, 0.02);
  }

  zoom(factor, around = (this.from + this.to) / 2) {
    factor = Math.max(factor, 2 / (this.to - this.from));
    this.show(around - (around - this.from) * factor, around + (this.to - around) * factor);
  }

  pan(time) {
    this.show(this.from + time, this.to + time);
  }

  select(place) {
    this.selected = place;
    const cause = place && causeOf(this.lanes, place);
    const effects = place ? effectsOf(this.lanes, place) : [];
    this.links = cause ? [[cause, place]] : effects.map((effect) => [place, effect]);
    this.onSelect(place, cause, effects);
    this.redraw();
  }

  // Selects a span and brings it into view, with `margin` times its length on each side.
  reveal(place, margin) {
    const {lane, span} = place;
    this.groups.find((group) => group.title === lane.group).open = true;
    this.layOut();
    const y = this.rowTop(place);
    if (y < AXIS_HEIGHT || y > this.height - ROW_HEIGHT) this.box.scrollTop += y - this.height / 2;
    this.frame(lane.start[span], Math.max(lane.end[span], lane.start[span] + 20), margin);
    this.select(place);
  }

  // A launch with instructions under it if there is one, or else the first.
  findKernel(index) {
    const traced = this.lanes.find((lane) => lane.isCore && lane.detail.includes(index));
    const time = traced ? traced.start[traced.detail.indexOf(index)] : 0;
    for (const lane of this.lanes) {
      const span = lane.kind.findIndex((kind, i) =>
        kind === Kind.kernel && lane.detail[i] === index && lane.end[i] >= time);
      if (span >= 0) return {lane, span};
    }
    return null;
  }

  // Gives the number of spans whose names hold the text.
  search(text) {
    const wanted = this.texts.map((name) => name.toLowerCase().includes(text.toLowerCase()));
    let count = 0;
    for (const lane of this.lanes) {
      lane.matches = text ? lane.tracksOf((i) => wanted[lane.name[i]]) : null;
      lane.matches?.forEach((track) => count += track.members.length);
    }
    this.redraw();
    return count;
  }

  // ---- The pointer and the keys ----

  timeAt(event) {
    return this.from + (event.offsetX - LABEL_WIDTH) * this.pixel;
  }

  rowAt(event) {
    if (event.offsetY < AXIS_HEIGHT) return undefined;
    return this.rows[Math.floor((event.offsetY - AXIS_HEIGHT + this.box.scrollTop) / ROW_HEIGHT)];
  }

  placeAt(event) {
    const row = this.rowAt(event);
    const span = event.offsetX > LABEL_WIDTH ? row?.track?.nearest(this.timeAt(event), 3 * this.pixel) : undefined;
    return span === undefined ? null : {lane: row.lane, span};
  }

  click(event) {
    const group = this.rowAt(event)?.group;
    if (!group) return this.select(this.placeAt(event));
    group.open = !group.open;
    return this.layOut();
  }

  listen() {
    let drag = null;
    Object.assign(this.canvas, {
      onpointerdown: (event) => {
        drag = {x: event.clientX, y: event.clientY, moved: false};
        this.canvas.setPointerCapture(event.pointerId);
      },
      onpointermove: (event) => {
        const place = !drag && this.placeAt(event);
        showTip(event, place && this.describe(place).join('\n'));
        this.canvas.style.cursor = place || this.rowAt(event)?.group ? 'pointer' : 'grab';
        if (!drag || (!drag.moved && Math.hypot(event.clientX - drag.x, event.clientY - drag.y) < 4)) return;
        this.pan((drag.x - event.clientX) * this.pixel);
        this.box.scrollTop += drag.y - event.clientY;
        drag = {x: event.clientX, y: event.clientY, moved: true};
      },
      onpointerup: (event) => {
        if (drag && !drag.moved) this.click(event);
        drag = null;
      },
      onpointerleave: (event) => showTip(event, ''),
      ondblclick: (event) => this.placeAt(event) && this.reveal(this.placeAt(event), 0.05),
    });
    this.canvas.addEventListener('wheel', (event) => {
      if (event.offsetX < LABEL_WIDTH) return; // over the labels, the wheel scrolls
      event.preventDefault();
      const scale = event.deltaMode ? 30 : 1;
      if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
        this.pan((event.deltaX || event.deltaY) * scale * this.pixel);
      } else {
        this.zoom(Math.exp(event.deltaY * scale * 0.003), this.timeAt(event));
      }
    }, {passive: false});
    const left = () => this.pan(-100 * this.pixel), right = () => this.pan(100 * this.pixel);
    const keys = {w: () => this.zoom(0.7), s: () => this.zoom(1 / 0.7), a: left, d: right,
      ArrowLeft: left, ArrowRight: right, Escape: () => this.select(null)};
    this.box.onkeydown = (event) => event.ctrlKey || event.metaKey || keys[event.key]?.();
    this.box.onscroll = () => this.redraw();
    new ResizeObserver(() => this.redraw()).observe(this.box);
    matchMedia('(prefers-color-scheme: dark)').onchange = () => this.redraw();
  }

  // ---- Drawing ----

  redraw() {
    this.pending ||= requestAnimationFrame(() => {
      this.pending = 0;
      this.draw();
    });
  }

  x(time) {
    return Math.min(Math.max(LABEL_WIDTH + (time - this.from) / this.step, -1e4), 1e5);
  }

  rowTop({lane, span}) {
    return AXIS_HEIGHT + (lane.firstRow + (lane.open ? lane.row[span] : 0)) * ROW_HEIGHT - this.box.scrollTop;
  }

  colourOf(lane, span) {
    const kind = lane.kind[span], key = lane.name[span] * 8 + kind;
    if (kind >= Kind.stall) return this.theme.grey;
    if (kind === Kind.call && lane.detail[span] !== 0) return this.theme.red;
    if (!this.colours.has(key)) {
      const type = kind === Kind.kernel && this.kernels[lane.detail[span]]?.op_type;
      const own = hueOf(type || this.texts[lane.name[span]]), family = lane.isCore ? PIPE_HUES[lane.title] : KIND_HUES[kind];
      this.colours.set(key, `hsl(${family ? family + own / 12 - 15 : own} ${kind === Kind.call ? 32 : 62}% 68%)`);
    }
    return this.colours.get(key);
  }

  drawTrack(pen, track, top, height, opacity) {
    const {lane} = track;
    track.visit(this.from, this.to, this.step, (span, from, to, cover) => {
      const stalled = lane.kind[span] >= Kind.stall;
      if (stalled && !lane.open) return;
      const left = Math.max(this.x(from), LABEL_WIDTH), width = Math.min(this.x(to), this.width) - left;
      pen.globalAlpha = opacity * Math.min(1, 0.35 + cover) * (stalled ? 0.55 : 1);
      pen.fillStyle = this.colourOf(lane, span);
      pen.fillRect(left, top, Math.max(width - (width > 4 ? 1 : 0), 1), height);
      if (width < 28 || !lane.open) return;
      pen.globalAlpha = opacity;
      pen.fillStyle = stalled ? this.theme.muted : '#121820';
      let text = this.texts[lane.name[span]].slice(0, width / 4);
      for (let over; (over = pen.measureText(text).width / (width - 7)) > 1;) {
        text = text.slice(0, Math.floor(text.length / over));
      }
      pen.fillText(text, left + 3, top + height / 2 + 1);
    });
    pen.globalAlpha = 1;
  }

  drawLane(pen, lane, depth, top, height) {
    this.drawTrack(pen, lane.tracks[depth], top, height, lane.matches ? 0.2 : 1);
    if (lane.matches) this.drawTrack(pen, lane.matches[depth], top, height, 1);
  }

  drawRow(pen, {group, lane, depth}, top) {
    if (group) {
      pen.fillStyle = this.theme.band;
      pen.fillRect(0, top, this.width, ROW_HEIGHT - 1);
      const height = (ROW_HEIGHT - 3) / group.lanes.length;
      if (!group.open) group.lanes.forEach((each, i) => this.drawLane(pen, each, 0, top + 1 + i * height, height));
    } else {
      this.drawLane(pen, lane, depth, top + 1, ROW_HEIGHT - 3);
    }
    pen.fillStyle = group ? this.theme.ink : this.theme.muted;
    const label = group ? `${group.open ? '\u25be' : '\u25b8'} ${group.title}` : depth ? '' : lane.title;
    pen.fillText(label, group ? 6 : 24, top + ROW_HEIGHT / 2, LABEL_WIDTH - 12);
  }

  drawArrow(pen, source, target) {
    const waits = target.lane.kind[target.span] === Kind.stall;
    const [x0, x1] = [source.lane.start[source.span], target.lane[waits ? 'end' : 'start'][target.span]]
      .map((time) => this.x(time));
    const [top0, top1] = [this.rowTop(source), this.rowTop(target)], down = top1 >= top0 ? 1 : -1;
    const y0 = top0 + ROW_HEIGHT / 2, y1 = top1 + ROW_HEIGHT / 2 - down * 5;
    pen.beginPath();
    pen.moveTo(x0, y0);
    pen.bezierCurveTo(x0, (y0 + y1) / 2, x1, (y0 + y1) / 2, x1, y1);
    pen.stroke();
    pen.beginPath();
    [[0, 3], [-3, -3], [3, -3]].forEach(([dx, dy]) => pen.lineTo(x1 + dx, y1 + down * dy));
    pen.fill();
  }

  // Links show unasked once a lane has few enough on screen to tell apart.
  drawLinks(pen, visibleRows) {
    pen.strokeStyle = pen.fillStyle = this.theme.muted;
    pen.globalAlpha = 0.7;
    for (const {lane, track} of visibleRows.filter((row) => row.lane)) {
      const first = track.firstEndingAt(this.from), last = track.firstEndingAt(this.to) + 1;
      if (last - first > MAX_ARROWS) continue;
      const places = Array.from(track.members.subarray(first, last), (span) => ({lane, span}))
        .filter(({span}) => lane.causeLane[span] >= 0 && lane.end[span] - lane.start[span] > 3 * this.step &&
          this.causeTime(lane, span) >= this.from && this.causeTime(lane, span) <= this.to);
      if (places.length < this.width / 30) places.forEach((place) => this.drawArrow(pen, causeOf(this.lanes, place), place));
    }
    pen.globalAlpha = 1;
    pen.strokeStyle = pen.fillStyle = this.theme.ink;
    pen.lineWidth = 1.5;
    this.links.slice(0, MAX_ARROWS).forEach(([source, target]) => this.drawArrow(pen, source, target));
    for (const place of [this.selected, this.links[0]?.[0]].filter(Boolean)) {
      const left = this.x(place.lane.start[place.span]);
      pen.strokeRect(left, this.rowTop(place) + 1, Math.max(this.x(place.lane.end[place.span]) - left, 1), ROW_HEIGHT - 3);
    }
  }

  ticks() {
    const step = roundStep(this.to - this.from, Math.max((this.width - LABEL_WIDTH) / 110, 1)), ticks = [];
    for (let i = Math.max(Math.ceil(this.from / step), 0); i * step < this.to; i++) {
      ticks.push([Math.round(this.x(i * step)), tickLabel(i * step, step, this.to)]);
    }
    return ticks;
  }

  draw() {
    const style = getComputedStyle(this.box), pen = this.canvas.getContext('2d');
    this.theme = Object.fromEntries(['ink', 'muted', 'line', 'band', 'card', 'grey', 'red']
      .map((name) => [name, style.getPropertyValue('--' + name)]));
    [this.width, this.step] = [this.box.clientWidth, this.pixel];
    this.canvas.width = this.width * devicePixelRatio;
    this.canvas.height = this.height * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = '11px system-ui, sans-serif';
    pen.textBaseline = 'middle';

    const ticks = this.ticks(), first = Math.floor(this.box.scrollTop / ROW_HEIGHT);
    const visibleRows = this.rows.slice(first, first + Math.ceil(this.height / ROW_HEIGHT));
    pen.fillStyle = this.theme.line;
    ticks.forEach(([x]) => pen.fillRect(x, 0, 1, this.height));
    visibleRows.forEach((row, i) =>
      this.drawRow(pen, row, AXIS_HEIGHT + (first + i) * ROW_HEIGHT - this.box.scrollTop));
    pen.fillStyle = this.theme.card;
    pen.fillRect(0, 0, this.width, AXIS_HEIGHT);
    pen.fillStyle = this.theme.muted;
    pen.fillText(`${format.time(this.to - this.from)} in view`, 6, AXIS_HEIGHT / 2);
    for (const [x, label] of ticks) {
      pen.fillRect(x, 5, 1, AXIS_HEIGHT - 5);
      pen.fillText(label, x + 4, AXIS_HEIGHT / 2);
    }
    pen.rect(LABEL_WIDTH, AXIS_HEIGHT, this.width, this.height);
    pen.clip();
    this.drawLinks(pen, visibleRows);
  }
}
