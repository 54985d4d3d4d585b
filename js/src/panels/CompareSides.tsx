/** The choice of what to compare. */

import type { Overview, Pair, Query } from "../protocol";
import { type Store, useStore } from "../state/store";

type Sides = Pair["sides"];
const DIVIDED = ["matches", "rest"];

const choiceOf = (store: Store) => store.memory.recall<Sides | null>("sides compared", null);

/** Each group of sides that there is, in the order in which they make a good default. */
function groups({ title, other, scopes }: Overview, query: Query) {
  const named = (...pairs: string[][]) => pairs.map(([id = "", name = ""]) => ({ id, name }));
  const splits = scopes.filter((scope) => scope.isSplit);
  const isTraining = ({ name }: { name: string }) => Number(name.startsWith("train"));
  return Object.entries({
    Datasets: other === null ? [] : named(["", title], ["other", other]),
    Filter: query.filter.trim() ? named(["matches", "the matches"], ["rest", "the rest"]) : [],
    Splits: splits.sort((a, b) => isTraining(b) - isTraining(a)),
    Files: scopes.filter((scope) => !scope.isSplit),
  }).filter(([, sides]) => sides.length);
}

/** The user's choice while it is on offer, else the default; null if there is nothing to compare. */
export function pairOf(store: Store): Pair | null {
  const query = store.listing.shown.value.query;
  const offered = groups(store.overview, query).map(([, sides]) => sides.map((s) => s.id));
  const chosen = choiceOf(store).value;
  const isOffered = chosen?.every((id) => offered.some((ids) => ids.includes(id)));
  const sides = isOffered ? chosen : offered.find((ids) => ids.length > 1)?.slice(0, 2);
  if (!sides) return null;
  return {
    sides: sides as Sides,
    query: sides.includes("matches") ? { ...query, sort: null } : null,
  };
}

export function SidePicker({ pair, at }: { pair: Pair; at: 0 | 1 }) {
  const store = useStore();
  const offered = groups(store.overview, store.listing.shown.value.query);
  const choose = (id: string) => {
    const [old = "", kept = ""] = at ? [...pair.sides].reverse() : pair.sides;
    const siblings = offered.find(([, sides]) => sides.some((side) => side.id === id))?.[1] ?? [];
    const partner = [...siblings, ...offered.flatMap(([, sides]) => sides)].find(
      (side) => side.id !== id && DIVIDED.includes(side.id) === DIVIDED.includes(id),
    );
    // The matches go only with the rest, and nothing goes with itself.
    const fits = DIVIDED.includes(id) === DIVIDED.includes(kept);
    const other = !fits ? (partner?.id ?? id) : id === kept ? old : kept;
    choiceOf(store).value = at ? [other, id] : [id, other];
  };
  return (
    <label class={`side side-${at}`}>
      <select
        aria-label={at ? "Second side" : "First side"}
        value={pair.sides[at]}
        onChange={(event) => choose(event.currentTarget.value)}
      >
        {offered.map(([label, sides]) => (
          <optgroup key={label} label={label}>
            {sides.map(({ id, name }) => (
              <option key={id} value={id}>
                {name}
              </option>
            ))}
          </optgroup>
        ))}
      </select>
    </label>
  );
}
