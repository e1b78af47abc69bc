// The panel's page: four tabs under one filter.
import { CoverageTab } from './coverage/tab';
import { button, defineTones, fill, html } from './dom';
import { listen, save, saved, send, type Saved } from './host';
import type { LanesMessage } from './messages';
import { patterns } from './paint';
import { RunTimeTab } from './run-time/tab';
import './styles/page.css';
import './styles/controls.css';
import './styles/lanes.css';
import './styles/marks.css';
import './styles/tables.css';
import './styles/narrow.css';
import type { Tab } from './tab';
import { HistoryTab } from './tables/history';
import { StatisticsTab } from './tables/statistics';
import { hideTip, tooltip } from './tooltip';

const [coverage, runTime] = [new CoverageTab(), new RunTimeTab()];
const [statistics, history] = [new StatisticsTab(), new HistoryTab()];
const named: [Saved['tab'], string, Tab][] = [
  ['coverage', 'Coverage', coverage],
  ['run-time', 'Run Time', runTime],
  ['statistics', 'Statistics', statistics],
  ['history', 'History', history],
];
const tabs = named.map(([name, label, tab]) => {
  Object.assign(tab.element, { id: name, role: 'tabpanel', ariaLabel: label });
  return { name, tab, handle: button(label, { role: 'tab', 'aria-controls': name }, () => show(name)) };
});
const inFront = () => tabs.find(({ name }) => name === saved.tab)?.tab;
let data: LanesMessage | undefined;

function show(chosen: Saved['tab']): void {
  save({ tab: chosen });
  hideTip();
  for (const { name, tab, handle } of tabs) {
    tab.element.hidden = tab.controls.hidden = name !== chosen;
    handle.ariaSelected = String(name === chosen);
    handle.tabIndex = name === chosen ? 0 : -1;
  }
  if (data) inFront()?.update(data, true);
}

const tabList = html('div', { role: 'tablist', 'aria-label': 'Views' }, ...tabs.map(({ handle }) => handle));
tabList.addEventListener('keydown', ({ key }) => {
  const here = tabs.findIndex(({ name }) => name === saved.tab);
  const index = { ArrowLeft: here - 1, ArrowRight: (here + 1) % tabs.length, Home: 0, End: -1 }[key];
  const next = index === undefined ? undefined : tabs.at(index);
  if (!next) return;
  show(next.name);
  next.handle.focus();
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
  inFront()?.update(message, data === undefined);
  data = message;
}

listen((message) => {
  switch (message.type) {
    case 'lanes':
      return setLanes(message);
    case 'show':
      if (message.scope) save({ scope: message.scope });
      return show(message.tab);
    case 'details':
      return coverage.setDetails(message.id, message.details);
    case 'night':
      return runTime.receive(message);
    case 'statistics':
      return statistics.receive(message);
    case 'history':
      return history.receive(message);
  }
});

// After a dialog, or after a document has been in front, the editor gives the focus to the page and to nothing in it.
function passFocusOn(): void {
  if (document.hasFocus() && document.activeElement === document.body) inFront()?.main.focus({ preventScroll: true });
}
window.addEventListener('focus', passFocusOn);

defineTones();
fill(
  document.body,
  html(
    'header',
    { class: 'toolbar' },
    html('h1', { class: 'unseen' }, 'Tidemark'),
    tabList,
    filter,
    ...tabs.map(({ tab }) => tab.controls),
  ),
  html('main', {}, problems, ...tabs.map(({ tab }) => tab.element), tooltip, patterns()),
);
show(saved.tab);
passFocusOn();
send({ type: 'ready' });
