/** What to record next. */

import { type Listed, STUDIO } from "../generated";
import { type Project, takesIn } from "./project";

const { OTHER_MOTION, GOOD_TAKES, GOOD_OTHER_TAKES, OTHER_SECONDS, REST_S } = STUDIO;

/** Takes, by action. */
export type Plan = Record<string, number>;

export const folded = (name: string) => name.trim().replace(/\s+/g, " ").toLowerCase();

export const isBy = ({ person, simulated }: Listed, name: string): boolean =>
  [name, simulated ? `simulated ${name}` : name].map(folded).includes(folded(person ?? ""));

/** What the person still lacks of a good start, if anything. */
export function lacking({ actions, recordings, person }: Project): Plan | undefined {
  const done = takesIn(recordings.filter((each) => isBy(each, person)));
  const good = actions.map(({ name }): [string, number] => [name, GOOD_TAKES]);
  const due = [...good, [OTHER_MOTION, GOOD_OTHER_TAKES] as const]
    .map(([name, wanted]) => [name, wanted - (done.get(name) ?? 0)] as const)
    .filter(([, count]) => count > 0);
  return due.length ? Object.fromEntries(due) : undefined;
}

export const oneOfEach = (actions: Project["actions"]): Plan =>
  Object.fromEntries([...actions.map(({ name }) => [name, 1]), [OTHER_MOTION, 1]]);

export const sizeOf = (plan: Plan): number => Object.values(plan).reduce((a, b) => a + b, 0);

export function secondsOf(plan: Plan, { actions }: Project): number {
  const take = (action: string) => actions.find(({ name }) => name === action)?.seconds;
  return Object.entries(plan).reduce(
    (sum, [action, count]) => sum + count * (REST_S + 0.5 + (take(action) ?? OTHER_SECONDS)),
    2 * REST_S,
  );
}

/** The address at which Record offers it. */
export const linkTo = (plan: Plan): string =>
  `#record?${new URLSearchParams({ takes: JSON.stringify(plan) })}`;

export function planIn(wishes: URLSearchParams): Plan | undefined {
  try {
    const plan: Plan = JSON.parse(wishes.get("takes") ?? "");
    return sizeOf(plan) > 0 ? plan : undefined;
  } catch {
    return undefined;
  }
}
