// Fills the page from its data, and ties the parts together.

const data = JSON.parse(byId('data').textContent);
byId('data').textContent = '';
const {report, texts} = data;
const view = {timeline: null, kernels: null, circles: null, kernel: null, lines: null};

function showOverview() {
  document.title = `aclsim: ${report.command}`;
  byId('command').textContent = byId('command').title = report.command;
  const tiles = [[report.total_ns, format.time, 'simulated time'], [report.counts.kernels, format.count, 'kernel launches'],
    [report.peak_memory_bytes, format.bytes, 'peak memory'], [report.soc, String, `${report.mode} mode`]];
  byId('tiles').append(...tiles.filter(([value]) => value != null).map(([value, show, label]) =>
    element('div', {}, element('b', {}, show(value)), element('span', {class: 'muted'}, label))));
  if (!report.total_ns) return;
  const parts = [['compute', 'accent'], ['copies', 'green'], ['communication', 'violet'], ['host-bound', 'warm'], ['idle', 'grey']]
    .map(([name, colour]) => [name, `var(--${colour})`, report.time[name.replace('-', '_') + '_ns'] / report.total_ns]);
  byId('breakdown').append(stack(parts),
    legend(parts.map(([name, colour, share]) => [`${name} ${format.share(share)}`, colour])));
}

function showAdvice() {
  byId('advice').append(...report.advice.map((item) => {
    const kernel = report.kernels[item.kernel_index];
    const subject = kernel ? element('button', {class: 'link name', title: kernel.name, onclick: () => {
      chooseKernel(kernel);
      byId('kernel-card').scrollIntoView({behavior: 'smooth'});
    }}, element('bdi', {}, firstLayer(kernel.name))) : item.kernel ?? 'The program';
    return element('li', {}, subject, `: ${item.message} `, element('b', {}, `Saves up to ${format.time(item.saving_ns)}.`));
  }));
  if (report.total_ns && !report.advice.length) byId('advice').before('None: the trace shows no clear flaw.');
  const found = report.findings.length ? [`The checker's findings (${format.count(report.findings.length)}) are listed below.`] : [];
  byId('notes').append(...[...found, ...report.notes].map((note) => element('li', {}, note)));
}

// ---- One kernel ----

function showPipes(kernel) {
  const facts = [kernel.input_shapes && `Inputs ${kernel.input_shapes} (${kernel.input_types ?? ''}).`,
    kernel.layer && kernel.layer !== kernel.name && `Layer ${kernel.layer}.`,
    kernel.bound && `${format.count(kernel.cycles)} cycles in ${format.count(kernel.blocks)} blocks on ` +
      `${kernel.cores_used} of ${kernel.cores_available} cores, bound by ${kernel.bound}.`];
  const states = [['busy', 'var(--accent)', 'busy_cycles'], ['stalled', 'var(--warm)', 'stall_cycles'],
    ['idle', 'var(--grey)', 'idle_cycles']];
  byId('pipes').replaceChildren(element('p', {}, facts.filter(Boolean).join(' ')), ...kernel.pipes.map((pipe) => {
    const waits = Object.entries(pipe.stalled_on).filter(([, cycles]) => cycles >= 0.02 * kernel.cycles)
      .map(([other, cycles]) => `${other === pipe.pipe ? 'its barriers' : other} ${format.share(cycles / kernel.cycles)}`);
    return element('div', {class: 'pipe'}, pipe.pipe,
      stack(states.map(([name, colour, key]) => [name, colour, pipe[key] / kernel.cycles])),
      element('span', {class: 'number'}, format.share(pipe.busy_cycles / kernel.cycles)),
      element('span', {class: 'muted'}, waits.length ? `waits for ${waits.join(', ')}` : ''));
  }), legend(kernel.pipes.length ? states : []));
}

function showAssembly(kernel) {
  const lines = (data.listings[report.kernels.indexOf(kernel)] ?? []).map(([text, pipe, runs, busy, stalled, conflicts], pc) =>
    ({pc, text: texts[text], pipe, runs, busy: busy || null, stalled: stalled || null, conflicts: conflicts || null}));
  const most = lines.reduce((sofar, line) => Math.max(sofar, line.busy, line.stalled), 0);
  const note = !lines.length ? 'The page has no assembly for this kernel.'
    : most ? 'Cycles of one launch, summed over its cores.'
      : 'Run with --trace-level instruction for the cycles and stalls of each line.';
  byId('assembly').replaceChildren();
  view.lines = new Table(byId('assembly'), [
    {title: 'pc', key: 'pc', format: String}, {title: 'Instruction', key: 'text', style: 'code'},
    {title: 'Pipe', key: 'pipe'}, {title: 'Runs', key: 'runs', format: format.count},
    {title: 'Busy', key: 'busy', format: format.count, bar: most},
    {title: 'Stalled', key: 'stalled', format: format.count, bar: most, colour: '--warm'},
    {title: 'Conflicts', key: 'conflicts', format: format.count, bar: most, colour: '--red'},
  ], lines, {limit: 1000});
  byId('assembly').append(element('p', {class: 'muted'}, note));
}

function chooseKernel(kernel) {
  if (!kernel || kernel === view.kernel) return;
  view.kernel = kernel;
  view.kernels.choose(kernel);
  view.circles?.forEach((circle, each) => circle.classList.toggle('chosen', each === kernel));
  byId('kernel-name').textContent = kernel.name;
  showPipes(kernel);
  showAssembly(kernel);
}

// ---- Tables ----

const COST_COLUMNS = [
  {title: 'Count', key: 'count', format: format.count}, {title: 'Total', key: 'total_ns', format: format.time},
  {title: 'Share', key: 'share', format: format.share, bar: 1}, {title: 'Mean', key: 'mean_ns', format: format.time}];

function showKernels() {
  byId('kernels-card').hidden = byId('kernel-card').hidden = !report.kernels.length;
  view.kernels = new Table(byId('kernels'), [
    {title: 'Name', key: 'name'}, {title: 'Type', key: 'op_type'}, {title: 'Inputs', key: 'input_shapes'},
    {title: 'Engine', key: 'engine'}, ...COST_COLUMNS, {title: 'Cores', key: 'cores_used', format: format.count},
    {title: 'Arithmetic', key: 'compute_share', format: format.share, bar: 1, colour: '--green'},
    {title: 'HBM', key: 'bandwidth_share', format: format.share, bar: 1, colour: '--green'},
    {title: 'L2', key: 'l2_share', format: format.share, bar: 1, colour: '--green'},
    {title: 'Bound', key: 'bound'},
  ], report.kernels, {onChoose: chooseKernel});
  byId('filter').oninput = (event) => {
    const wanted = event.target.value.toLowerCase();
    view.kernels.keeps = (kernel) => [kernel.name, kernel.op_type, kernel.layer, kernel.engine, kernel.input_shapes]
      .some((text) => text?.toLowerCase().includes(wanted));
    view.kernels.draw();
  };
}

function showSums() {
  const sums = [{title: 'Name', key: 'name'}, {title: 'Algorithm', key: 'algorithm'}, ...COST_COLUMNS,
    {title: 'FLOP', key: 'flops', format: format.large}, {title: 'Bytes', key: 'bytes', format: format.bytes},
    {title: 'Rate', key: 'gb_per_s', format: format.rate}, {title: 'Device time', key: 'device_ns', format: format.time},
    {title: 'Failed', key: 'failures', format: format.count}];
  const devices = [{title: 'Name', key: 'name'}, ...['Compute', 'Copies', 'Communication', 'Host-bound', 'Idle'].map((title) =>
    ({title, key: title.toLowerCase().replace('-', '_') + '_ns', format: format.time, bar: report.total_ns}))];
  const findings = [{title: 'Severity', key: 'severity'}, {title: 'Kind', key: 'kind'},
    {title: 'Message', key: 'message', style: 'code'}];
  const ranks = [{title: 'Name', key: 'name'}, {title: 'In collectives', key: 'collective_ns', format: format.time},
    {title: 'Overlapped', key: 'overlapped_share', format: format.share, bar: 1, colour: '--green'},
    {title: 'Waiting', key: 'waiting_ns', format: format.time, bar: report.total_ns, colour: '--warm'},
    {title: 'Came last', key: 'times_last', format: format.count},
    {title: 'Held up peers', key: 'delay_ns', format: format.time, bar: report.total_ns, colour: '--red'}];
  const links = [{title: 'Name', key: 'name'}, {title: 'Link', key: 'link'}, {title: 'Bytes', key: 'bytes', format: format.bytes},
    {title: 'Busy', key: 'busy_ns', format: format.time}, {title: 'Of the run', key: 'share', format: format.share, bar: 1},
    {title: 'Of collectives', key: 'collective_share', format: format.share, bar: 1}];
  const hostOps = [{title: 'Name', key: 'name'}, {title: 'Type', key: 'op_type'},
    {title: 'Count', key: 'count', format: format.count}, {title: 'Reason', key: 'reason'}];
  for (const [title, rows, columns = sums] of [
    ['Findings', report.findings, findings], ['Operators that ran on the host', report.host_ops, hostOps],
    [report.straggler ? `Communication: the straggler is ${report.straggler}` : 'Communication', report.communication, ranks],
    ['Links', report.links, links],
    ['Operator types', report.op_types], ['Layers', report.layers], ['Copies', report.copies],
    ['Collectives', report.collectives], ['Named ranges', report.ranges], ['Host calls', report.api_calls],
    ['Devices', report.devices.length > 1 ? report.devices : [], devices]]) {
    if (!rows.length) continue;
    const card = element('section', {}, element('h2', {}, title));
    new Table(card, columns, rows);
    document.querySelector('main').append(card);
  }
}

// ---- The timeline ----

function describe({lane, span}) {
  const [start, end, kind, detail] = [lane.start[span], lane.end[span], lane.kind[span], lane.detail[span]];
  const lines = [texts[lane.name[span]], `${format.time(end - start)} from ${tickLabel(start, 1, start)}`];
  const kernel = report.kernels[detail];
  if (lane.isCore) {
    lines.push(`pc ${lane.pc[span]}, ${kind === Kind.stall ? 'stalled' : 'busy'} for ` +
      `${format.count((end - start) * report.chip.clock_mhz / 1000)} cycles`);
  } else if (kind === Kind.kernel && kernel) {
    lines.push([kernel.op_type, kernel.input_shapes, kernel.bound && `bound by ${kernel.bound}`].filter(Boolean).join(', '));
  } else if (kind === Kind.copy || kind === Kind.collective) {
    lines.push(`${format.bytes(detail)} at ${format.rate(detail / Math.max(end - start, 1))}`);
  } else if (kind === Kind.call && detail) {
    lines.push(`failed with ${detail}`);
  }
  return lines;
}

function showSelection(place, cause, effects) {
  const line = byId('selection');
  line.replaceChildren();
  if (!place) return;
  const {lane, span} = place, [name, ...rest] = describe(place);
  const link = (target) => element('button', {class: 'link', onclick: () => view.timeline.reveal(target, 2)},
    texts[target.lane.name[target.span]]);
  line.append(element('b', {}, name), ` \u00b7 ${rest.join(' \u00b7 ')}`);
  if (cause) line.append(lane.isCore ? ' \u00b7 waited for ' : ' \u00b7 queued by ', link(cause));
  if (effects.length) {
    line.append(lane.isCore ? ' \u00b7 released ' : ' \u00b7 queued ', link(effects[0]),
      effects.length > 1 ? ` and ${format.count(effects.length - 1)} more` : '');
  }
  if (lane.isCore || lane.kind[span] === Kind.kernel) chooseKernel(report.kernels[lane.detail[span]]);
  if (lane.isCore) view.lines.choose(view.lines.rows.find((row) => row.pc === lane.pc[span]));
}

function showTimeline() {
  byId('timeline-card').hidden = byId('show-kernel').hidden = !data.lanes.length;
  if (!data.lanes.length) return;
  const timeline = view.timeline = new Timeline(data, {onSelect: showSelection, describe});
  data.lanes = null; // the timeline has them in less memory
  if (data.isCut) byId('timeline-help').append(' The page holds only some of the instructions; --trace-kernels chooses which.');
  byId('zoom-in').onclick = () => timeline.zoom(0.5);
  byId('zoom-out').onclick = () => timeline.zoom(2);
  byId('zoom-all').onclick = () => timeline.zoom(1e15);
  byId('zoom-kernels').onclick = () => timeline.showKernels();
  byId('search').oninput = ({target: {value}}) => {
    const count = timeline.search(value);
    byId('matches').textContent = value ? `${format.count(count)} found` : '';
  };
  byId('search').onkeydown = (event) => {
    const place = event.key === 'Enter' && nextMatch(timeline.lanes, timeline.selected, event.shiftKey);
    if (place) timeline.reveal(place, 3);
  };
  byId('show-kernel').onclick = () => {
    const place = timeline.findKernel(report.kernels.indexOf(view.kernel));
    if (place) timeline.reveal(place, 0.05);
    byId('timeline-card').scrollIntoView({behavior: 'smooth'});
  };
}

showOverview();
showAdvice();
showKernels();
showTimeline();
view.circles = drawRoofline(byId('roofline'), report, chooseKernel);
byId('roofline-card').hidden = !view.circles;
byId('memory-card').hidden = !drawMemory(byId('memory'), report, data.memory);
showSums();
chooseKernel(report.kernels[0]);
