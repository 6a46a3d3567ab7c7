// Step 1 of the layout: put each node in a layer, so that edges run forward and are short.

/** `edges` are [source, target] pairs of node numbers, with source < target. */
export function assignLayers(count, edges) {
  const parents = Array.from({ length: count }, () => []);
  const children = Array.from({ length: count }, () => []);
  for (const [source, target] of edges) {
    parents[target].push(source);
    children[source].push(target);
  }
  const layer = new Array(count).fill(0);
  for (let node = 0; node < count; node++) {
    for (const parent of parents[node]) layer[node] = Math.max(layer[node], layer[parent] + 1);
  }

  // Every node is now as early as it can be. Move a node one layer on, with the descendants that
  // it pushes, wherever that shortens more edges than it lengthens.
  let moved = true;
  while (moved) {
    moved = false;
    for (let node = count - 1; node >= 0; node--) {
      const pushed = new Set([node]);
      let gain = 0;
      for (const member of pushed) {
        gain += children[member].length - parents[member].length;
        for (const child of children[member]) {
          if (layer[child] === layer[member] + 1) pushed.add(child);
        }
      }
      if (gain <= 0) continue;
      for (const member of pushed) layer[member]++;
      moved = true;
    }
  }
  const used = [...new Set(layer)].sort((a, b) => a - b);
  return layer.map((value) => used.indexOf(value));
}

/**
 * Give each edge a slot in every layer that it crosses, so that it passes between the nodes.
 * Returns the slots of each layer, and for each edge its chain of slots from source to target.
 */
export function makeSlots(layerOf, edges) {
  const layers = Array.from({ length: Math.max(...layerOf) + 1 }, () => []);
  const add = (layer, node) => {
    const slot = { node, layer, before: [], after: [], rank: layers[layer].length, across: 0 };
    layers[layer].push(slot);
    return slot;
  };
  const nodeSlots = layerOf.map(add);
  const chains = edges.map(([source, target]) => {
    const chain = [nodeSlots[source]];
    for (let layer = layerOf[source] + 1; layer <= layerOf[target]; layer++) {
      const slot = layer === layerOf[target] ? nodeSlots[target] : add(layer, null);
      chain.at(-1).after.push(slot);
      slot.before.push(chain.at(-1));
      chain.push(slot);
    }
    return chain;
  });
  return { layers, nodeSlots, chains };
}
