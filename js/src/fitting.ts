/** Sharing the view's width among columns, and its height between the list and the inspector. */

/** What a column needs to cut nothing, and the most that it can make use of. */
export interface Need {
  whole: number;
  useful: number;
}

/** A column is this wide at most while others are out of sight. */
const WIDEST_CROWDED = 300;
/** It gives way as far as this, if that brings all of them into sight. */
const WIDEST_SQUEEZED = 180;
const BREATHING_ROOM = 24;

const sum = (numbers: number[]) => numbers.reduce((total, each) => total + each, 0);

/** Widens columns evenly towards their targets, until the room is used. */
function widened(widths: number[], targets: number[], room: number): number[] {
  const lacks = widths.map((width, at) => Math.max(0, (targets[at] ?? 0) - width));
  let spare = room - sum(widths);
  if (spare <= 0) return widths;
  const ascending = [...lacks].sort((a, b) => a - b);
  for (const [at, lack] of ascending.entries()) {
    const share = Math.floor(spare / (ascending.length - at));
    if (lack > share) return widths.map((width, each) => width + Math.min(lacks[each] ?? 0, share));
    spare -= lack;
  }
  return widths.map((width, at) => width + (lacks[at] ?? 0));
}

/** Spare room goes first to what would be cut. A width that the user chose stays as it is. */
export function columnWidths(needs: (Need | number)[], room: number): number[] {
  const each = (width: (need: Need) => number) =>
    needs.map((need) => (typeof need === "number" ? need : width(need)));
  const upTo = (widest: number) => each(({ whole }) => Math.min(whole, widest));
  const squeezed = upTo(WIDEST_SQUEEZED);
  const least = sum(squeezed) <= room ? squeezed : upTo(WIDEST_CROWDED);
  const stages = [each(({ whole }) => whole), each(({ useful }) => useful + BREATHING_ROOM)];
  return stages.reduce((widths, targets) => widened(widths, targets, room), least);
}

/** The list's height. A side that needs less than its `share` leaves the rest to the other. */
export function listHeight(list: number, inspector: number, height: number, share: number): number {
  return Math.min(list, Math.max(height * share, height - inspector));
}
