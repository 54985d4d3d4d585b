import type { ComponentChildren } from "preact";
import { useContext, useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { focusHome } from "../focus";
import { grouped } from "../format";
import { isTyping, onKeys, useScrollMemory, useSize } from "../hooks";
import { Awaiting, IconButton, Trouble } from "../parts/controls";
import {
  type Address,
  type FeatureCard,
  type Place,
  type RecordDetail,
  sameAddress,
} from "../protocol";
import { IsOtherContext, outdatedUnless, useReply } from "../requests";
import { clamp } from "../scroll";
import { WHOLE_EPISODE } from "../state/panels";
import { useStore } from "../state/store";
import { Bytes } from "./Bytes";
import { Card } from "./Card";
import { CurvesCards, ObjectsCard, ValuesList } from "./GroupCards";
import { useMeasuredCards } from "./inspector-height";
import { Cameras, camerasOf, Scrubber } from "./Player";

/** The selected record, or the bytes at a place of damage. */
export function Inspector() {
  const { panels, selection, listing } = useStore();
  const [place, address] = [panels.damage.value, selection.address.value];
  if (place) return <DamageInspector place={place} />;
  if (!address) {
    return (
      <section class="inspector" aria-label="Selected record">
        <div class="placeholder">No record is selected.</div>
      </section>
    );
  }
  const outside = selection.row.value === null && (
    <span class="pill outside" role="status">
      not among the rows listed
      <button type="button" class="link" onClick={() => listing.listAll()}>
        List all
      </button>
    </span>
  );
  return (
    <RecordInspector
      address={address}
      isSettled={!selection.isUnsettled.value}
      remark={outside}
      move={(rows) => selection.moveBy(rows)}
    />
  );
}

/** A record of the dataset that was given as `compare`. */
export function OtherInspector({ address }: { address: Address }) {
  const { panels, overview } = useStore();
  return (
    <IsOtherContext.Provider value={true}>
      <RecordInspector address={address} isSettled remark={<span>of {overview.other}</span>}>
        {!panels.enlarged.value && (
          <IconButton icon="close" label="Back to the comparison" onClick={() => panels.back()} />
        )}
      </RecordInspector>
    </IsOtherContext.Provider>
  );
}

function DamageInspector({ place }: { place: Place }) {
  const { panels } = useStore();
  return (
    <section class="inspector" aria-label="Place of damage">
      <div class="bar">
        <b>Offset {grouped(place.offset)}</b>
        <span class="facts" />
        <IconButton icon="close" label="Close the bytes" onClick={() => panels.back()} />
      </div>
      <Bytes at={{ place }} />
    </section>
  );
}

/** The record from the first paint while that holds, else from the kernel. */
function useRecord(address: Address) {
  const { kernel, columns } = useStore();
  const { first } = kernel;
  const version = kernel.dataVersion.value;
  const views = useMemo(() => [...columns.views], [address, version]);
  const isPainted =
    !useContext(IsOtherContext) &&
    sameAddress(address, first.record?.address) &&
    version === first.status.dataVersion &&
    !views.length;
  const reply = useReply("record", isPainted ? null : { address, views });
  const shown = useRef<{ record?: RecordDetail | null; heard?: RecordDetail }>({});
  if (isPainted) shown.current.record = first.record;
  else if (reply.result && (reply.isCurrent || reply.result !== shown.current.heard))
    shown.current.record = reply.result;
  shown.current.heard = reply.result;
  return {
    record: shown.current.record,
    isCurrent: isPainted || reply.isCurrent,
    error: reply.isCurrent ? reply.error : undefined,
    retry: reply.again,
  };
}

interface Props {
  address: Address;
  isSettled: boolean;
  /** Shown after the record's number. */
  remark: ComponentChildren;
  /** Goes to a neighbour in the list, if the record has one. */
  move?: (rows: number) => void;
  children?: ComponentChildren;
}

function RecordInspector({ address, isSettled, remark, move, children }: Props) {
  const { panels } = useStore();
  const { record, isCurrent, error, retry } = useRecord(address);
  const [enlarged, isOther] = [panels.enlarged.value, useContext(IsOtherContext)];
  const scroll = useScrollMemory<HTMLDivElement>(`cards ${isOther}`, !enlarged);
  const { height } = useSize(scroll.ref);
  const showsBytes = panels.showsBytes.value && !enlarged;
  useMeasuredCards(scroll.ref, !enlarged && !showsBytes && !isOther);
  const freshness = outdatedUnless((isCurrent && isSettled) || !!error);
  const marked = panels.markedBox.value;
  useLayoutEffect(() => {
    if (!record) return;
    const box = sameAddress(marked?.address, record.address) ? marked : null;
    panels.inspect(JSON.stringify([isOther, record.address, box]), record.steps, box?.frame ?? 0);
  }, [record, marked]);
  useLayoutEffect(() => {
    const cards = scroll.ref.current;
    if (enlarged) cards?.focus({ preventScroll: true });
    else if (cards?.matches(":focus")) focusHome(cards);
  }, [enlarged]);

  const leaf = (rows: number, needs: string) => (event: KeyboardEvent) =>
    move && enlarged && !isTyping(event) && scroll.ref.current?.querySelector(needs)
      ? move(rows)
      : false;
  // Up and down are left to scroll whatever is not a picture.
  const keys = {
    ArrowLeft: leaf(-1, "*"),
    ArrowRight: leaf(1, "*"),
    ArrowUp: leaf(-1, ".shows-picture"),
    ArrowDown: leaf(1, ".shows-picture"),
  };
  const isWhole = enlarged === WHOLE_EPISODE;
  const cards =
    record && enlarged && !isWhole ? [enlargedCard(record, enlarged)] : (record?.cards ?? []);
  const cameras = camerasOf(cards, isWhole ? 1 : 2);
  return (
    <section
      class={`inspector ${enlarged ? "enlarged" : ""} ${isWhole ? "whole-episode" : ""}`}
      aria-label={isOther ? "Record of the other dataset" : "Selected record"}
      onKeyDown={onKeys(keys)}
    >
      <div class="bar">
        {record && !error && <b class={freshness}>Record {record.label}</b>}
        {remark}
        <span class={`facts ${freshness}`}>{record && !error && <Facts {...record} />}</span>
        {record && record.steps > 1 && !showsBytes && <Scrubber {...record} />}
        {record && record.steps > 1 && !enlarged && !showsBytes && (
          <IconButton
            icon="enlarge"
            label="Enlarge the episode"
            onClick={() => panels.enlarge(WHOLE_EPISODE)}
          />
        )}
        {!enlarged && <FeaturesOrBytes />}
        {move && <IconButton icon="previous" label="Previous record" onClick={() => move(-1)} />}
        {move && <IconButton icon="next" label="Next record" onClick={() => move(1)} />}
        {isWhole && <IconButton icon="close" label="Close" onClick={() => panels.back()} />}
        {children}
      </div>
      {showsBytes && <Bytes at={{ address }} />}
      <div
        class={`cards ${freshness}`}
        {...scroll}
        tabIndex={-1}
        hidden={showsBytes}
        style={{
          "--room": `${Math.max(150, height - 10)}px`,
          // Short of the room, so that the top of a second row shows.
          "--card": `${clamp(height - 26, 150, cards.length > 3 ? 340 : height)}px`,
        }}
      >
        {error && <Trouble error={error} retry={retry} />}
        {!error && !record && <Awaiting />}
        {!error && record && !cards.length && (
          <div class="placeholder">This record has no features.</div>
        )}
        {!error &&
          !showsBytes &&
          record &&
          cards.map((card) => {
            if (card === cameras[0])
              return <Cameras key="cameras" cards={cameras} record={record} />;
            if (card.kind === "feature" && cameras.includes(card)) return null;
            if (card.kind === "values") return <ValuesList key="values" card={card} />;
            if (card.kind === "table")
              return (
                <ObjectsCard key={`table ${record.address}`} card={card} address={record.address} />
              );
            if (card.kind === "curves") return <CurvesCards key="curves" card={card} />;
            return <Card key={`${card.column} ${enlarged}`} card={card} address={record.address} />;
          })}
      </div>
    </section>
  );
}

function Facts({ facts, isIntact }: RecordDetail) {
  return (
    <>
      {facts.join(" · ")} · {isIntact ? "checksums ok" : <span class="wrong">wrong checksum</span>}
    </>
  );
}

/** A value that shares a card with others has none of its own until the kernel is asked. */
function enlargedCard(record: RecordDetail, column: string): FeatureCard {
  for (const card of record.cards)
    if (card.kind === "feature" && card.column === column) return card;
  const name = column.slice(2);
  return { kind: "feature", column, name, type: "", views: [], readAs: "", canReadAs: false };
}

function FeaturesOrBytes() {
  const { showsBytes } = useStore().panels;
  return (
    <span class="sides">
      {[false, true].map((isBytes) => (
        <button
          type="button"
          key={isBytes}
          aria-pressed={showsBytes.value === isBytes}
          onClick={() => {
            showsBytes.value = isBytes;
          }}
        >
          {isBytes ? "Bytes" : "Features"}
        </button>
      ))}
    </span>
  );
}
