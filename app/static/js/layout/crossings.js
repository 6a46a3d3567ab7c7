// Step 2 of the layout: order each layer so that few edges cross.

const WORK = 60_000; // Slots times restarts: small graphs get many tries, large ones a single one.
const MOST_RESTARTS = 60;
const SWEEPS = 8;

/** Sorts each layer in place and sets every slot's `rank`. */
export function reduceCrossings(layers) {
  const slots = layers.reduce((sum, layer) => sum + layer.length, 0);
  const restarts = Math.min(MOST_RESTARTS, Math.ceil(WORK / SWEEPS / slots));
  const random = seededRandom();
  let best = { crossings: Infinity };
  for (let restart = 0; restart < restarts && best.crossings > 0; restart++) {
    if (restart > 0) for (const layer of layers) sortBy(layer, random);
    for (let sweep = 0; sweep < SWEEPS && best.crossings > 0; sweep++) {
      const forward = (sweep + restart) % 2 === 0;
      for (const layer of forward ? layers : layers.toReversed()) {
        sortBy(layer, (slot) => meanRank(forward ? slot.before : slot.after) ?? slot.rank);
      }
      layers.forEach(swapNeighbours);
      const crossings = layers.reduce((sum, layer) => sum + crossingsAfter(layer), 0);
      if (crossings < best.crossings)
        best = { crossings, layers: layers.map((layer) => [...layer]) };
    }
  }
  best.layers.forEach((layer, index) => {
    layers[index] = layer;
    layer.forEach((slot, rank) => (slot.rank = rank));
  });
}

function sortBy(layer, key) {
  for (const slot of layer) slot.key = key(slot);
  layer.sort((a, b) => a.key - b.key);
  layer.forEach((slot, rank) => (slot.rank = rank));
}

function meanRank(slots) {
  return slots.length ? slots.reduce((sum, slot) => sum + slot.rank, 0) / slots.length : null;
}

function swapNeighbours(layer) {
  for (let pass = 0, swapped = true; pass < 4 && swapped; pass++) {
    swapped = false;
    for (let rank = 0; rank + 1 < layer.length; rank++) {
      const [left, right] = [layer[rank], layer[rank + 1]];
      if (swapGain(left.before, right.before) + swapGain(left.after, right.after) <= 0) continue;
      [layer[rank], layer[rank + 1]] = [right, left];
      [right.rank, left.rank] = [rank, rank + 1];
      swapped = true;
    }
  }
}

/** How many crossings go if two neighbours, whose edges end at these slots, change places. */
function swapGain(leftEnds, rightEnds) {
  let gain = 0;
  for (const a of leftEnds) for (const b of rightEnds) gain += Math.sign(a.rank - b.rank);
  return gain;
}

/** Crossings between a layer and the next: the inversions among its edges' ends. */
function crossingsAfter(layer) {
  const ends = layer.flatMap((slot) => slot.after.map((end) => end.rank).sort((a, b) => a - b));
  const fenwick = new Int32Array(ends.length ? Math.max(...ends) + 2 : 0);
  let crossings = 0;
  ends.forEach((rank, seen) => {
    crossings += seen;
    for (let i = rank + 1; i > 0; i -= i & -i) crossings -= fenwick[i];
    for (let i = rank + 1; i < fenwick.length; i += i & -i) fenwick[i]++;
  });
  return crossings;
}

/** Seeded, so that a job's link shows everyone the same picture. */
function seededRandom() {
  let state = 1;
  return () => (state = (state * 48271) % 2147483647);
}
