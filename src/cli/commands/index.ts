import type { CommandSpec } from '../command';
import { catchUp } from './catch-up';
import { deleteStuck } from './delete-stuck';
import { demo } from './demo';
import { doctor } from './doctor';
import { errors } from './errors';
import { history } from './history';
import { mark } from './mark';
import { record } from './record';
import { rerun } from './rerun';
import { run } from './run';
import { setWatermark } from './set-watermark';
import { setup } from './setup';
import { skip } from './skip';
import { stats } from './stats';
import { status } from './status';
import { undo } from './undo';
import { verify } from './verify';
import { windows } from './windows';

/** In the order of the help. */
export const COMMANDS: CommandSpec[] = [
  status,
  windows,
  errors,
  catchUp,
  rerun,
  deleteStuck,
  mark,
  setWatermark,
  skip,
  undo,
  history,
  run,
  record,
  setup,
  doctor,
  stats,
  verify,
  demo,
];
