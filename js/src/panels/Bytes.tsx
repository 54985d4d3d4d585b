import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { grouped, visible } from "../format";
import { range, useSize, useStateFor } from "../hooks";
import { Awaiting, Pager, Trouble, Working } from "../parts/controls";
import type { Address, ByteNode, BytePage, Place } from "../protocol";
import { outdatedUnless, useReply } from "../requests";

type ByteRole = ByteNode["spans"][number][2];

const LEGEND: [ByteRole, string][] = [
  ["length", "length"],
  ["checksum", "checksum"],
  ["tag", "tag"],
  ["size", "field length"],
  ["name", "name"],
  ["value", "value"],
];
const WIDE_PIXELS = 1000;

/** What is pointed at, and in which pane; the other pane scrolls to follow. */
interface Focus {
  node: ByteNode;
  note: string;
  /** None when the page has just changed, and both follow. */
  pane?: "hex" | "tree";
}

type Owner = { node: ByteNode; span: ByteNode["spans"][number] };

function ownersOf({ nodes, start, data }: BytePage): (Owner | undefined)[] {
  const owners = new Array<Owner | undefined>(data.length);
  for (const node of nodes)
    for (const span of node.spans)
      owners.fill({ node, span }, Math.max(0, span[0] - start), Math.max(0, span[1] - start));
  return owners;
}

/** Unlike scrollIntoView, this leaves the notebook where it is. */
function reveal(pane: HTMLElement | null, selector: string): void {
  const item = pane?.querySelector(selector)?.getBoundingClientRect();
  if (!pane || !item) return;
  const { top, bottom, height } = pane.getBoundingClientRect();
  if (item.top < top || item.bottom > bottom) pane.scrollTop += item.top - top - height / 3;
}

function Hex(props: {
  page: BytePage;
  perRow: number;
  focus: Focus | null;
  onFocus: (focus: Focus) => void;
}) {
  const { page, perRow, focus } = props;
  const { data, start } = page;
  const owners = useMemo(() => ownersOf(page), [page]);
  const cell = (at: number, text: string) => {
    const isLit = focus && focus.node.start <= start + at && start + at < focus.node.end;
    const isLast = owners[at] !== owners[at + 1];
    const role = owners[at]?.span[2] ?? "other";
    return (
      <i key={at} data-at={at} class={`as-${role}${isLit ? " lit" : ""}${isLast ? " last" : ""}`}>
        {text}
      </i>
    );
  };
  const point = (event: PointerEvent) => {
    const owner = owners[Number((event.target as HTMLElement).dataset.at)];
    if (owner) props.onFocus({ node: owner.node, note: owner.span[3], pane: "hex" });
  };
  const letter = (code: number) => (code > 31 && code < 127 ? String.fromCharCode(code) : "·");
  return (
    <div class="byte-rows" style={{ "--per-row": perRow }} onPointerOver={point}>
      {range(0, Math.ceil(data.length / perRow)).map((row) => {
        const from = row * perRow;
        const codes = [...data.subarray(from, from + perRow)];
        return (
          <div key={row}>
            <span class="offset">{grouped(start + from)}</span>
            <span class="codes">
              {codes.map((code, at) => cell(from + at, code.toString(16).padStart(2, "0")))}
            </span>
            <span class="letters" aria-hidden="true">
              {codes.map((code, at) => cell(from + at, letter(code)))}
            </span>
          </div>
        );
      })}
    </div>
  );
}

function Checksums({ checksums }: BytePage) {
  return checksums.map(({ of, stored, computed }) => (
    <span key={of} class={`checksum ${stored === computed ? "" : "wrong"}`}>
      {of} checksum: stored <code>{stored}</code> {stored === computed ? "=" : "≠"} computed{" "}
      <code>{computed}</code>
    </span>
  ));
}

/** The bytes of a record or of a place of damage, beside the tree that they decode to. */
export function Bytes({ at }: { at: { address: Address } | { place: Place } }) {
  const [ref, hex, tree] = [useRef(null), useRef(null), useRef(null)];
  const { width } = useSize(ref);
  const [wanted, setWanted] = useStateFor<{ page: number; node?: ByteNode }>(JSON.stringify(at), {
    page: 0,
  });
  const reply = useReply("bytes", { ...at, page: wanted.page });
  const { result: page, error, pending } = reply;
  const [focus, setFocus] = useState<Focus | null>(null);

  const focusOn = (node: ByteNode, pane?: Focus["pane"]) =>
    setFocus({ node, note: node.spans.map((span) => span[3]).join(" "), pane });
  useLayoutEffect(() => {
    const { start, depth } = wanted.node ?? {};
    const node = page?.nodes.find((node) => node.start === start && node.depth === depth);
    if (hex.current) (hex.current as HTMLElement).scrollTop = 0;
    if (node) focusOn(node);
    else setFocus(null);
  }, [page]);
  useLayoutEffect(() => {
    if (focus && focus.pane !== "hex") reveal(hex.current, ".lit");
    if (focus && focus.pane !== "tree") reveal(tree.current, ".lit");
  }, [focus]);

  const damage = page?.nodes.flatMap((node) => node.spans).find((span) => span[2] === "damage");
  const hint = damage?.[3] || "Point at a byte or a line to see what it means.";
  return (
    <div class={`bytes ${outdatedUnless(reply.isCurrent)}`} ref={ref}>
      {error && <Trouble error={error} retry={reply.again} />}
      {!error && !page && <Awaiting />}
      {!error && page && (
        <>
          <div class="tools">
            {"place" in at && <b>{page.file}</b>}
            <Checksums {...page} />
            {page.isUnpacked && <span>offsets count unpacked bytes</span>}
            {pending && <Working {...pending} />}
            <Pager {...page} onChange={(page) => setWanted({ page })} />
          </div>
          <div class="panes" onPointerLeave={() => setFocus(null)}>
            <section class="byte-hex" aria-label="Bytes in hexadecimal" ref={hex}>
              <Hex
                page={page}
                perRow={width < WIDE_PIXELS ? 8 : 16}
                focus={focus}
                onFocus={setFocus}
              />
            </section>
            <section class="byte-tree" aria-label="What the bytes mean" ref={tree}>
              {page.nodes.map((node) => {
                const to = Math.floor((node.start - page.first) / page.pageBytes);
                const isAway = node.start >= page.start + page.pageBytes || node.end < page.start;
                return (
                  <button
                    type="button"
                    key={`${node.start} ${node.depth} ${node.name}`}
                    class={`as-${node.spans.at(-1)?.[2] ?? "other"}${node === focus?.node ? " lit" : ""}`}
                    style={{ paddingLeft: `${6 + 12 * node.depth}px` }}
                    onPointerMove={() => node !== focus?.node && focusOn(node, "tree")}
                    onFocus={() => focusOn(node, "tree")}
                    onClick={() => setWanted({ page: to, node })}
                  >
                    <span class="field">{node.name}</span>
                    <span class="value">{visible(node.text)}</span>
                    {isAway && <span class="link">page {grouped(to + 1)}</span>}
                  </button>
                );
              })}
            </section>
          </div>
          <div class="tools explanation">
            <output class={!focus && damage ? "wrong" : ""}>{visible(focus?.note || hint)}</output>
            {!focus && (
              <span class="byte-legend">
                {LEGEND.map(([role, name]) => (
                  <i key={role} class={`as-${role}`}>
                    {name}
                  </i>
                ))}
              </span>
            )}
          </div>
        </>
      )}
    </div>
  );
}
