// Formats, elements and tables. Users' text only ever enters the page as a text node.

const byId = (id) => document.getElementById(id);

function filled(node, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith('on')) node[key] = value;
    else node.setAttribute(key, value);
  }
  node.append(...children);
  return node;
}

const element = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);
const shape = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

function scaled(value, step, units) {
  let unit = 0;
  for (; Math.abs(value) >= 999.5 && unit < units.length - 1; unit++) value /= step;
  return Number(value.toPrecision(3)) + units[unit];
}

const format = {
  time: (ns) => scaled(ns, 1000, [' ns', ' \u00b5s', ' ms', ' s']),
  bytes: (bytes) => scaled(bytes, 1024, [' B', ' KiB', ' MiB', ' GiB', ' TiB']),
  large: (value) => scaled(value, 1000, ['', ' k', ' M', ' G', ' T', ' P']),
  flopRate: (gflops) => scaled(gflops, 1000, [' G', ' T', ' P']) + 'FLOP/s',
  rate: (gbPerS) => gbPerS < 1 ? (1000 * gbPerS).toFixed(1) + ' MB/s' : gbPerS.toFixed(1) + ' GB/s',
  count: (count) => Math.round(count).toLocaleString('en-US'),
  share: (fraction) => (100 * fraction).toFixed(1) + '%',
};

// A fused kernel's name lists its layers, and it is known by the first.
const firstLayer = (name) => name.startsWith('/') ? name.replace(/,\/.*/s, ' +') : name;

// The round step that divides `range` into at most `count` parts.
function roundStep(range, count) {
  const power = 10 ** Math.floor(Math.log10(range / count));
  return power * [1, 2, 5, 10].find((factor) => power * factor >= range / count);
}

// A time with as many decimals as tell it from its neighbours, `step` away.
function tickLabel(ns, step, largest) {
  const [unit, name] = [[1e9, 's'], [1e6, 'ms'], [1e3, '\u00b5s'], [1, 'ns']]
    .find(([size]) => size <= Math.max(largest, 1));
  return `${(ns / unit).toFixed(Math.max(0, Math.ceil(Math.log10(unit / step) - 1e-9)))} ${name}`;
}

function showTip(event, text) {
  const tip = byId('tip');
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  tip.style.left = '0';
  tip.style.left = Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 24)) + 'px';
  tip.style.top = Math.min(event.clientY + 16, innerHeight - tip.offsetHeight - 4) + 'px';
}

const tipped = (text) => ({
  onpointermove: (event) => showTip(event, text),
  onpointerleave: (event) => showTip(event, ''),
});

// Each part is [label, colour, fraction].
const stack = (parts) => element('div', {class: 'stack'}, ...parts.map(([label, colour, fraction]) =>
  element('div', {style: `width:${100 * fraction}%;background:${colour}`,
                  ...tipped(`${label}: ${format.share(fraction)}`)})));

const legend = (parts) => element('div', {class: 'legend'}, ...parts.map(([label, colour]) =>
  element('span', {}, element('i', {style: `background:${colour}`}), label)));

// A sortable table. A column has a title and a key, and may have: format (which makes it a number),
// bar (the value that fills its cell), colour (of that bar) and style (a class).
class Table {
  constructor(parent, columns, rows, {onChoose, limit = 200} = {}) {
    Object.assign(this, {rows, onChoose, limit, keeps: () => true});
    this.columns = columns.filter((column) => rows.some((row) => row[column.key] != null));
    this.heads = this.columns.map((column) => element('th', {
      class: column.format ? 'number' : '', tabindex: 0, onclick: () => this.sort(column),
      onkeydown: (event) => event.key === 'Enter' && this.sort(column),
    }, column.title));
    this.body = element('tbody');
    this.more = element('button', {class: 'link', onclick: () => {
      this.limit *= 5;
      this.draw();
    }});
    this.box = element('div', {class: 'scroll'},
      element('table', {}, element('thead', {}, element('tr', {}, ...this.heads)), this.body), this.more);
    parent.append(this.box);
    this.draw();
  }

  sort(column) {
    this.sign = this.sorted === column ? -this.sign : column.format ? -1 : 1;
    this.sorted = column;
    const order = column.format ? (a, b) => (a ?? -1) - (b ?? -1)
      : (a, b) => (a ?? '').localeCompare(b ?? '', undefined, {numeric: true});
    this.rows = [...this.rows].sort((a, b) => this.sign * order(a[column.key], b[column.key]));
    this.heads.forEach((head) => head.removeAttribute('aria-sort'));
    this.heads[this.columns.indexOf(column)]
      .setAttribute('aria-sort', this.sign > 0 ? 'ascending' : 'descending');
    this.draw();
  }

  cell(column, value) {
    if (!column.format) {
      return element('td', {class: column.style ?? (column.key === 'link' ? '' : column.key), title: column.style ? '' : value ?? ''},
        element('bdi', {}, column.key === 'name' ? firstLayer(value ?? '') : value ?? ''));
    }
    const cell = element('td', {class: 'number'}, value == null ? '' : column.format(value));
    if (column.bar && value) {
      const tint = `color-mix(in srgb, var(${column.colour ?? '--accent'}) 28%, transparent)`;
      cell.style.background = `linear-gradient(to left, ${tint} ${100 * value / column.bar}%, transparent 0)`;
    }
    return cell;
  }

  draw() {
    const kept = this.rows.filter(this.keeps);
    this.body.replaceChildren(...kept.slice(0, this.limit).map((row) => {
      const line = element('tr', {}, ...this.columns.map((column) => this.cell(column, row[column.key])));
      if (this.onChoose) filled(line, {class: 'clickable', onclick: () => this.onChoose(row)}, []);
      line.classList.toggle('chosen', row === this.chosen);
      return line;
    }));
    this.more.hidden = kept.length <= this.limit;
    this.more.textContent = `Show more of the ${format.count(kept.length)} rows`;
  }

  choose(row) {
    this.chosen = row;
    this.draw();
    const top = (this.body.querySelector('.chosen')?.offsetTop ?? NaN) - this.box.scrollTop;
    if (top < 25 || top > this.box.clientHeight - 25) this.box.scrollTop += top - 100;
  }
}
