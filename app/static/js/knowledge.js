// The `knowledge` parameter, read and changed as rules, tiers, and the answers to two questions.

const KINDS = ["required", "forbidden"];
const NOTHING = { forbidden: [], required: [], tiers: [], closed_tiers: [] };

/** The knowledge's rules as one list of {kind, cause, effect}. */
export function rulesOf(knowledge) {
  return KINDS.flatMap((kind) =>
    (knowledge?.[kind] ?? []).map(([cause, effect]) => ({ kind, cause, effect })),
  );
}

export function withRules(knowledge, rules) {
  const pairs = (kind) =>
    rules.filter((rule) => rule.kind === kind).map(({ cause, effect }) => [cause, effect]);
  return { ...NOTHING, ...knowledge, forbidden: pairs("forbidden"), required: pairs("required") };
}

/** The rules in `rules` that `others` lacks. */
export function without(rules, others) {
  const key = ({ kind, cause, effect }) => JSON.stringify([kind, cause, effect]);
  const known = new Set(others.map(key));
  return rules.filter((rule) => !known.has(key(rule)));
}

/** The rules with others added. A new one replaces only those that it flatly contradicts. */
export function overruled(rules, added) {
  const opposites = added.flatMap(({ kind, cause, effect }) =>
    kind === "forbidden"
      ? [{ kind: "required", cause, effect }]
      : [
          { kind: "forbidden", cause, effect },
          { kind, cause: effect, effect: cause },
        ],
  );
  return [...without(rules, [...opposites, ...added]), ...added];
}

/** The name that stands for every variable that no tier names. A column of that name would win. */
export function wildcardFor(names) {
  let wildcard = "*";
  while (names.includes(wildcard)) wildcard += "*";
  return wildcard;
}

/** The tiers as {names, closed}. With none, an empty first one and one for all the others. */
export function tiersOf(knowledge, wildcard) {
  const tiers = knowledge?.tiers.length ? knowledge.tiers : [[], [wildcard]];
  return tiers.map((names, index) => ({
    names,
    closed: knowledge?.closed_tiers.includes(index) ?? false,
  }));
}

export function withTiers(knowledge, tiers) {
  return {
    ...NOTHING,
    ...knowledge,
    tiers: tiers.map((tier) => tier.names),
    closed_tiers: [...tiers.keys()].filter((index) => tiers[index].closed),
  };
}

/** The outcome is the one variable that is alone in the last tier; null if there is none. */
export function outcomeOf(knowledge, variables) {
  const last = knowledge?.tiers.length > 1 ? knowledge.tiers.at(-1) : [];
  if (last.length !== 1) return null;
  return variables.find((name) => last[0] === name || last[0] === `${name}[t]`) ?? null;
}

/** The outcome's name in its tier. With lags only its present comes last: its past may be a cause. */
export function asOutcome(name, lags) {
  return lags ? `${name}[t]` : name;
}

/** As a job gets it: without empty tiers, and null if it says nothing. */
export function tidied(knowledge) {
  if (!knowledge) return null;
  const filled = tiersOf(knowledge, "*").filter((tier) => tier.names.length);
  // One open tier rules nothing out.
  const tiers = filled.length > 1 || filled[0]?.closed ? filled : [];
  return tiers.length || rulesOf(knowledge).length ? withTiers(knowledge, tiers) : null;
}

export function withoutNames(knowledge, gone) {
  if (!knowledge) return null;
  const isKept = (name) => !gone.has(name) && !gone.has(name.replace(/\[t(-\d+)?\]$/, ""));
  const rules = rulesOf(knowledge).filter(({ cause, effect }) => isKept(cause) && isKept(effect));
  return {
    ...withRules(knowledge, rules),
    tiers: knowledge.tiers.map((names) => names.filter(isKept)),
  };
}
