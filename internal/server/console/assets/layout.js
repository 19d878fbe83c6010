// Places a directed graph in columns, from left to right.
//
// A node's column is its longest path from a source, leaving out the edges that
// close a cycle. An edge over several columns gets a thin waypoint in each, so it
// passes between the boxes. Sweeps then sort each column by its neighbours' places.

import {svg} from './dom.js';

const WAYPOINT = 2;

function columnsOf(nodes, edges) {
  const into = Map.groupBy(edges, edge => edge.to), open = new Set();
  const visit = node => {
    if (node.column !== undefined) return;
    open.add(node);
    let column = 0;
    for (const {from} of into.get(node) ?? []) {
      if (open.has(from)) continue;
      visit(from);
      column = Math.max(column, from.column + 1);
    }
    open.delete(node);
    node.column = column;
  };
  nodes.forEach(visit);
  const columns = [];
  for (const node of nodes) (columns[node.column] ??= []).push(node);
  return columns;
}

function stack(column, gap) {
  let y = -(column.reduce((sum, node) => sum + node.height + gap, -gap)) / 2;
  for (const node of column) {
    node.y = y + node.height / 2;
    y += node.height + gap;
  }
}

function order(columns, edges, gap) {
  const hops = edges.flatMap(edge => edge.path.slice(1).map((to, i) => [edge.path[i], to]));
  const sides = [Map.groupBy(hops, hop => hop[1]), Map.groupBy(hops, hop => hop[0])];
  columns.forEach(column => stack(column, gap));
  for (let sweep = 0; sweep < 9; sweep++) {
    const side = sweep % 2;
    for (const column of side ? columns.toReversed() : columns) {
      for (const node of column) {
        const near = sides[side].get(node);
        if (near) node.y = near.reduce((sum, hop) => sum + hop[side].y, 0) / near.length;
      }
      stack(column.sort((a, b) => a.y - b.y), gap);
    }
  }
}

/**
 * layOut gives each node {width, height} its left x and its middle y, and each edge
 * {from, to} a curve d and a place for its label. It returns the size of the whole.
 */
export function layOut(nodes, edges, {gapX, gapY}) {
  const columns = columnsOf(nodes, edges), margin = 16;
  for (const edge of edges) {
    edge.path = [edge.from];
    for (let i = edge.from.column + 1; i < edge.to.column; i++) {
      columns[i].push({width: 0, height: WAYPOINT});
      edge.path.push(columns[i].at(-1));
    }
    edge.path.push(edge.to);
  }
  order(columns, edges, gapY);
  const top = columns.flat().reduce((least, node) => Math.min(least, node.y - node.height / 2), 0);
  let x = margin;
  for (const column of columns) {
    const width = column.reduce((most, node) => Math.max(most, node.width), 0);
    for (const node of column) Object.assign(node, {x, width, y: node.y - top + margin});
    x += width + gapX;
  }
  edges.forEach(edge => edge.to.column > edge.from.column ? curve(edge) : curveBack(edge));
  return {width: x - gapX + margin, height: 2 * (margin - top)};
}

function curve(edge) {
  const [first, second] = edge.path;
  edge.d = `M${first.x + first.width},${first.y}`;
  edge.path.slice(1).forEach((to, i) => {
    const from = edge.path[i], middle = (from.x + from.width + to.x) / 2;
    edge.d += `H${from.x + from.width}C${middle},${from.y} ${middle},${to.y} ${to.x},${to.y}`;
  });
  edge.label = {x: (first.x + first.width + second.x) / 2, y: (first.y + second.y) / 2};
}

function curveBack(edge) {
  const {from, to} = edge;
  const [x1, y1, x2, y2] = [from.x + from.width * 0.6, from.y - from.height / 2, to.x + to.width * 0.4, to.y - to.height / 2];
  const y = Math.min(y1, y2) - 18;
  edge.d = `M${x1},${y1}C${x1},${y} ${x2},${y} ${x2},${y2}`;
  edge.label = {x: (x1 + x2) / 2, y: y + 12};
}

/** diagram is the frame of a drawing, which shrinks a little before it scrolls. */
export function diagram({width, height}, label, ...content) {
  return svg('svg.diagram', {viewBox: `0 0 ${width} ${height}`, role: 'group', 'aria-label': label, style: {'max-width': `${width}px`, 'min-width': `${width * 0.75}px`}},
    svg('marker', {id: 'arrow', viewBox: '0 0 8 8', refX: 8, refY: 4, markerWidth: 7, markerHeight: 7, markerUnits: 'userSpaceOnUse', orient: 'auto'},
      svg('path', {d: 'M0,0L8,4L0,8z'})),
    content);
}
