// Lets the lanes slide during a pan. Without a GPU, painting their marks takes longer than a frame.
import { stretchToPaint, xOf, type Scale } from '../layout/view';

/** After this pause the lanes are painted for the view itself, which puts each sign over the visible part of its mark. */
const REST_MS = 200;

export class Slide {
  private last: { view: Scale; painted: Scale } | undefined;
  private readonly signs = new WeakMap<SVGElement, string>();
  private timer: number | undefined;

  constructor(private readonly redraw: () => void) {}

  /** Returns the scale on which to paint for a view. */
  follow(view: Scale): Scale {
    const painted = this.last ? stretchToPaint(view, this.last.view, this.last.painted) : view;
    if (painted.width > view.width && view.start !== this.last?.view.start) {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => {
        this.last = undefined;
        this.redraw();
      }, REST_MS);
    }
    this.last = { view, painted };
    return painted;
  }

  /** Moves a lane's picture into place. It is painted only if the scale, or what else it shows, has changed. */
  place(picture: SVGElement, shows: object, paint: () => SVGElement[]): void {
    if (!this.last) return;
    const { view, painted } = this.last;
    const sign = JSON.stringify([painted, shows]);
    if (this.signs.get(picture) !== sign) picture.replaceChildren(...paint());
    this.signs.set(picture, sign);
    const slides = painted.width > view.width;
    picture.classList.toggle('sliding', slides);
    picture.style.transform = slides ? `translateX(${Math.round(xOf(painted.start, view))}px)` : '';
  }
}
