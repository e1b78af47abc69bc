import * as z from 'zod';
import { zoneName } from '../core/time';

export const name = z.string().regex(/\S/, { error: 'must not be empty' });

export const command = z.array(z.string()).refine((words) => Boolean(words[0]), { error: 'must name a program' });

/** A text that `parse` turns into a value, or refuses by returning undefined. */
export function parsed<T>(parse: (text: string) => T | undefined, complaint: string | ((text: string) => string)) {
  return z.string().transform((text, context) => {
    const value = parse(text);
    if (value !== undefined) return value;
    context.addIssue(`"${text}" ${typeof complaint === 'string' ? complaint : complaint(text)}`);
    return z.NEVER;
  });
}

export const timeZone = parsed((text) => zoneName(text.trim()), 'is not a time zone. Use a name such as "Asia/Seoul"');
