// The webview's one link to the editor: messages, and the state that outlives the page.
import { PRESETS } from './layout/view';
import { hours, moment, range, subject, toWebview, type ToExtension, type ToWebview } from './messages';
import { amount, flag, list, object, oneOf, optional, text, type Of } from './shape';

declare function acquireVsCodeApi(): {
  postMessage(message: ToExtension): void;
  getState(): unknown;
  setState(state: Saved): void;
};

const savedShape = object({
  tab: oneOf('coverage', 'run-time'),
  troubleOnly: flag,
  /** While a preset is chosen, the view moves on with the clock. */
  preset: optional(oneOf(...PRESETS)),
  view: optional(range),
  scrollTop: amount,
  cursor: optional(object({ key: text, at: moment })),
  /** By key, because lanes change places as their health changes. */
  selection: optional(object({ keys: list(text), range })),
  hours,
  day: optional(moment),
  /** The default night at the time when `day` was chosen. */
  defaultDay: optional(moment),
  chosen: optional(subject),
});
export type Saved = Of<typeof savedShape>;

const api = acquireVsCodeApi();
const found = api.getState();

export const saved: Readonly<Saved> = savedShape(found)
  ? found
  : { tab: 'coverage', troubleOnly: false, preset: 'week', scrollTop: 0, hours: 'night' };

/** The editor discards the page of a hidden panel, so whatever should come back goes through here. */
export function save(changes: Partial<Saved>): void {
  api.setState(Object.assign(saved, changes));
}

export function send(message: ToExtension): void {
  api.postMessage(message);
}

export function listen(receive: (message: ToWebview) => void): void {
  window.addEventListener('message', ({ data }: MessageEvent<unknown>) => {
    if (toWebview(data)) receive(data);
  });
}
