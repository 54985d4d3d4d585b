/** A tensor's dtype and shape, and one record's tensor with its preview. */

import { CellContent } from "../../parts/CellContent";
import type { TensorType, TensorView } from "../../protocol";
import { differingAxes } from "../../tensor-text";

export function Shape(props: { type: TensorType; oddAxes?: number[]; isOddDtype?: boolean }) {
  const { dtype, sizes } = props.type;
  return (
    <code class={`shape ${sizes?.length ? "has-axes" : ""}`}>
      {props.isOddDtype ? <mark>{dtype}</mark> : <span class="dtype">{dtype}</span>}
      {!!sizes?.length && "["}
      {sizes?.map((size, axis) => (
        <>
          {axis > 0 && ","}
          {props.oddAxes?.includes(axis) ? <mark>{size}</mark> : size}
        </>
      ))}
      {!!sizes?.length && "]"}
    </code>
  );
}

/** `other` is the same variable in the other record. */
export function Tensor({
  view,
  other,
}: {
  view: TensorView;
  other: TensorView | null | undefined;
}) {
  const { cell, range, dtype, sizes } = view;
  const isPicture = cell.type === "picture";
  return (
    <span class={`tensor is-${cell.type}`} title={cell.caption}>
      {isPicture && <CellContent cell={cell} />}
      <span class="measures">
        <Shape
          type={view}
          oddAxes={differingAxes(sizes, other?.sizes ?? null)}
          isOddDtype={!!other && other.dtype !== dtype}
        />
        {range && (isPicture || cell.type === "spark") && <span class="range">{range}</span>}
      </span>
      {!isPicture && (
        <span class="glance" title={range}>
          <CellContent cell={cell} />
        </span>
      )}
    </span>
  );
}
