import * as vscode from 'vscode';
import type { Subject } from '../../engine/task';
import { inertMarkdown } from '../inert';
import type { Model } from '../model/model';
import { configErrorNode, logChildren, logNode, viewOf } from './log-nodes';
import { LOOKS } from './looks';
import { idOf, noteNode, withDistinctIds, type Node } from './node';
import { Pages, signOf } from './pages';
import { guessNodes, troubleList, troubleNodes } from './session-nodes';

const TROUBLES_PER_PAGE = 50;
const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
const FOLDS = { log: Expanded, session: Collapsed, day: Collapsed, leaf: None };

/** Turns the model into nodes, and nodes into tree items. */
export class SessionsProvider implements vscode.TreeDataProvider<Node>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly pages = new Pages();
  private readonly parents = new WeakMap<Node, Node>();
  private drawn: unknown[] = [];

  constructor(private readonly model: Model) {}

  /** Draws again if anything would look different. A redraw closes tooltips, and can swallow a click. */
  update(): void {
    const { logs, workspace } = this.model;
    const details = logs.map((state) => [
      this.ofLog(state.log.name),
      state.report?.sessions.map((health) => [signOf(health), troubleNodes(viewOf(state, health), TROUBLES_PER_PAGE)]),
    ]);
    const drawn = [workspace, JSON.stringify([this.roots(), details])];
    if (drawn.some((part, index) => part !== this.drawn[index])) this.changed.fire(undefined);
    this.drawn = drawn;
  }

  showMore(list: string): void {
    this.pages.extend(list);
    this.changed.fire(undefined);
  }

  reread({ log, session }: Subject): void {
    this.pages.expire(idOf(log, session));
    this.drawn = [];
  }

  async getChildren(parent?: Node): Promise<Node[]> {
    const children = withDistinctIds(parent ? await this.childrenOf(parent) : this.roots());
    if (parent) for (const child of children) this.parents.set(child, parent);
    return children;
  }

  getParent(node: Node): Node | undefined {
    return this.parents.get(node);
  }

  getTreeItem(node: Node): vscode.TreeItem {
    const { id, kind, label, description, look, tooltip, can, click } = node;
    const [icon, color]: readonly [string, string?] = LOOKS[look];
    return {
      id,
      label,
      description,
      collapsibleState: FOLDS[kind],
      iconPath: new vscode.ThemeIcon(icon, color ? new vscode.ThemeColor(color) : undefined),
      tooltip: tooltip && markdownOf(tooltip),
      contextValue: can.join(' '),
      command: click && { command: click, title: label, arguments: [node] },
      accessibilityInformation: { label: [label, look === 'healthy' ? look : [], description ?? []].flat().join(', ') },
    };
  }

  dispose(): void {
    this.changed.dispose();
  }

  private roots(): Node[] {
    const { logs, configError } = this.model;
    const [only, second] = logs;
    const fault = configError ? [configErrorNode(configError)] : [];
    if (only && !second) return [...fault, ...this.ofLog(only.log.name)];
    const matching = logs.filter(({ log }) => this.ofLog(log.name).length > 0);
    return [...fault, ...matching.map(logNode)];
  }

  private ofLog(name: string): Node[] {
    const { model } = this;
    const state = model.state(name);
    return state ? logChildren(state, (session) => model.shows(session), model.filter.text !== '') : [];
  }

  private async childrenOf(node: Node): Promise<Node[]> {
    const { kind, log = '', session = '' } = node;
    if (kind === 'log') return this.ofLog(log);
    const [state, health] = [this.model.state(log), this.model.session({ log, session })];
    if (!state || !health || kind === 'leaf') return [];
    const view = viewOf(state, health);
    if (kind === 'day') return this.pages.ofDay(state, view, node);

    const trouble = troubleNodes(view, TROUBLES_PER_PAGE * this.pages.count(troubleList(view)));
    const rows = [...trouble, ...(await this.pages.ofSession(state, view)), ...guessNodes(view)];
    return rows.length > 0 ? rows : [noteNode(node.id, 'info', 'Nothing has been loaded yet.')];
  }
}

function markdownOf([heading, ...lines]: string[]): vscode.MarkdownString {
  const bold = heading?.trim() ? [`**${inertMarkdown(heading.trim())}**`] : [];
  return new vscode.MarkdownString([...bold, ...lines.map((line) => inertMarkdown(line.trim()))].join('\n\n'));
}
