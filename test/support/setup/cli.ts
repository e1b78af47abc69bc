import { buildCli } from '../../../scripts/build/index';

export default async function () {
  await buildCli();
}
