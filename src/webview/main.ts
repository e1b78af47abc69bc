// The timeline's page: two tabs under one filter.
import { CoverageTab } from './coverage/tab';
import { button, fill, html } from './dom';
import { listen, save, saved, send, type Saved } from './host';
import type { LanesMessage } from './messages';
import { patterns } from './paint';
import { RunTimeTab } from './run-time/tab';
import './styles/page.css';
import './styles/controls.css';
import './styles/lanes.css';
import './styles/marks.css';
import { hideTip, tooltip } from './tooltip';

const coverage = new CoverageTab();
const runTime = new RunTimeTab();

const tabs = (
  [
    ['coverage', 'Coverage', coverage],
    ['run-time', 'Run Time', runTime],
  ] as const
).map(([name, label, tab]) => {
  Object.assign(tab.element, { id: name, role: 'tabpanel', ariaLabel: label });
  return { name, tab, handle: button(label, { role: 'tab', 'aria-controls': name }, () => show(name)) };
});

function show(chosen: Saved['tab']): void {
  save({ tab: chosen });
  hideTip();
  for (const { name, tab, handle } of tabs) {
    tab.element.hidden = tab.controls.hidden = name !== chosen;
    handle.ariaSelected = String(name === chosen);
    handle.tabIndex = name === chosen ? 0 : -1;
    tab.redraw();
  }
  if (chosen === 'run-time') runTime.refresh();
}

const tabList = html('div', { role: 'tablist' }, ...tabs.map(({ handle }) => handle));
tabList.addEventListener('keydown', ({ key }) => {
  const other = tabs.find(({ name }) => name !== saved.tab);
  if (!other || (key !== 'ArrowLeft' && key !== 'ArrowRight')) return;
  show(other.name);
  other.handle.focus();
});

const filter = html('input', { type: 'search', placeholder: 'Filter sessions', 'aria-label': 'Filter sessions' });
filter.addEventListener('input', () => send({ type: 'filter', text: filter.value }));

const problems = html('div', { class: 'problems', role: 'alert' });

function setLanes(message: LanesMessage): void {
  // An answer to an earlier keystroke must not undo the later ones.
  if (!document.hasFocus() || document.activeElement !== filter) filter.value = message.filter;
  if (problems.textContent !== message.problems.join('')) {
    fill(problems, ...message.problems.map((problem) => html('p', {}, problem)));
  }
  coverage.setLanes(message);
  if (saved.tab === 'run-time') runTime.refresh();
}

listen((message) => {
  if (message.type === 'lanes') setLanes(message);
  else if (message.type === 'details') coverage.setDetails(message.id, message.details);
  else runTime.setNight(message.id, message.night, message.problem);
});

fill(
  document.body,
  html('header', { class: 'toolbar' }, tabList, filter, coverage.controls, runTime.controls),
  problems,
  coverage.element,
  runTime.element,
  tooltip,
  patterns(),
);
send({ type: 'ready' });
show(saved.tab);
