// Generates keys and variable names for new entries of a config.

/** Makes a key from a name, adding a number if needed so that it differs from all of `taken`, ignoring case. */
function makeUniqueConfigKey(name: string, taken: string[]): string {
  const base =
    name
      .replace(/[^\p{L}\p{N}]+/gu, '_')
      .replace(/^_|_$/g, '')
      .toLowerCase() || 'main';
  const used = new Set(taken.map((each) => each.toLowerCase()));
  let key = base;
  for (let count = 2; used.has(key); count++) key = `${base}_${count}`;
  return key;
}

export const makeLogConfigKey = (table: string, taken: string[]): string =>
  makeUniqueConfigKey(
    table
      .replace(/_?\{yy\w*\}/, '')
      .split('.')
      .at(-1) ?? '',
    taken,
  );

/** Makes a connection's key from the database name at the end of `place`, such as `host:5432/sales`. */
export const makeConnectionConfigKey = (place: string, taken: string[]): string =>
  makeUniqueConfigKey(place.split(/[/:]/).at(-1) ?? '', taken);

/** The environment variable for a connection's password. */
export function passwordEnvVariableName(connection: string): string {
  const name = connection.toUpperCase().replace(/\W+/g, '');
  return `${name.replace(/^(?![A-Z])/, 'DB')}_PASSWORD`;
}
