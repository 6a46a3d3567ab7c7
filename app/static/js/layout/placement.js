// Step 3 of the layout: coordinates. "Along" is the direction of the edges, "across" the other.

const NODE_GAP = 20;
const EDGE_GAP = 12;
const LAYER_GAP = 56;
const PORT_GAP = 14;
const SWEEPS = 24;

/**
 * `sizes` holds each node's {along, across}. Returns each node's centre and each edge's route as
 * [along, across] points. `spacing` and `stretch` multiply the gaps within and between layers.
 */
export function place({ layers, nodeSlots, chains }, sizes, { spacing, stretch }) {
  const breadthOf = (slot) => (slot.node === null ? 0 : sizes[slot.node].across);
  const breadth = spreadAcross(layers, breadthOf, spacing);

  // Edges that travel far sideways need more room between layers, or they lie on each other.
  const bands = [];
  let length = 0;
  for (const layer of layers) {
    const shifts = layer.flatMap((slot) => slot.before.map((end) => end.across - slot.across));
    if (bands.length) length += stretch * (LAYER_GAP + Math.max(...shifts.map(Math.abs), 0) / 12);
    const depth = Math.max(...layer.map((slot) => sizes[slot.node]?.along ?? 0));
    bands.push({ start: length, middle: length + depth / 2, end: length + depth });
    length += depth;
  }

  // Edges meet a node side by side, in the order of their other ends.
  const port = (slot, ends, end) => {
    const step = Math.min(
      PORT_GAP,
      Math.max(0, breadthOf(slot) - PORT_GAP) / Math.max(1, ends.length - 1),
    );
    const earlier = ends.filter((other) => other.rank < end.rank).length;
    return slot.across + (earlier - (ends.length - 1) / 2) * step;
  };
  const route = (chain) =>
    chain.flatMap((slot, index) => {
      const { start, middle, end } = bands[slot.layer];
      if (slot.node === null) {
        // Beside a node an edge must keep its line for the node's whole length; elsewhere it can bend.
        const besideNode = [-1, 1].some(
          (side) => sizes[layers[slot.layer][slot.rank + side]?.node],
        );
        return (besideNode ? [start, end] : [middle]).map((along) => [along, slot.across]);
      }
      const half = sizes[slot.node].along / 2;
      if (index === 0) {
        const across = port(slot, slot.after, chain[1]);
        return [
          [middle + half, across],
          [end, across],
        ];
      }
      const across = port(slot, slot.before, chain[index - 1]);
      return [
        [start, across],
        [middle - half, across],
      ];
    });

  return {
    extent: [length, breadth],
    centres: nodeSlots.map((slot) => [bands[slot.layer].middle, slot.across]),
    routes: chains.map(route),
  };
}

/** Pull each slot toward the slots that it joins, keeping order and gaps. Returns the breadth. */
function spreadAcross(layers, breadthOf, spacing) {
  const packed = layers.map((layer) => {
    let offset = 0;
    return layer.map((slot, rank) => {
      const previous = layer[rank - 1];
      if (!previous) return 0;
      const gap = slot.node === null && previous.node === null ? EDGE_GAP : NODE_GAP;
      return (offset += (breadthOf(previous) + breadthOf(slot)) / 2 + gap * spacing);
    });
  });
  layers.forEach((layer, index) => {
    layer.forEach((slot, rank) => (slot.across = packed[index][rank] - packed[index].at(-1) / 2));
  });
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (let step = 0; step < layers.length; step++) {
      const index = sweep % 2 ? layers.length - 1 - step : step;
      settle(layers[index], packed[index]);
    }
  }
  const slots = layers.flat();
  const low = slots.reduce(
    (min, slot) => Math.min(min, slot.across - breadthOf(slot) / 2),
    Infinity,
  );
  for (const slot of slots) slot.across -= low;
  return slots.reduce((max, slot) => Math.max(max, slot.across + breadthOf(slot) / 2), 0);
}

/** The least-squares positions of one layer: isotonic regression, by pooling adjacent violators. */
function settle(layer, offsets) {
  const pools = [];
  layer.forEach((slot, rank) => {
    const pool = { sum: 0, weight: 0, size: 1 };
    for (const end of [...slot.before, ...slot.after]) {
      // The inner steps of a long edge pull hardest, which keeps it straight.
      const weight = slot.node === null && end.node === null ? 6 : 1;
      pool.sum += weight * (end.across - offsets[rank]);
      pool.weight += weight;
    }
    while (pools.length && pools.at(-1).sum / pools.at(-1).weight > pool.sum / pool.weight) {
      const previous = pools.pop();
      pool.sum += previous.sum;
      pool.weight += previous.weight;
      pool.size += previous.size;
    }
    pools.push(pool);
  });
  let rank = 0;
  for (const { sum, weight, size } of pools) {
    for (const last = rank + size; rank < last; rank++)
      layer[rank].across = sum / weight + offsets[rank];
  }
}
