// The mapped ranges, in order of address. A range keeps its row in the state while it lasts, and a splay tree over
// the rows finds it, so that no change moves the others. Every function needs `tables`.
#include "tracker.h"

// Nodes are rows plus 1, so 0 is none. The spare ones are linked through their first side.
static struct node {
  uint64_t end;
  uint16_t sides[2];
} nodes[MAX_RANGES + 1] __attribute__((aligned(PAGE)));
static uint16_t root, spare;
static unsigned used;

// Brings the range with this end to the top, or else one of its two neighbours. Node 0 gathers the parts that are split
// off on the way down.
static uint16_t splay(uint16_t top, uint64_t end) {
  uint16_t last[2] = {0, 0};
  nodes[0].sides[0] = nodes[0].sides[1] = 0;
  while (top != 0 && nodes[top].end != end) {
    bool side = end > nodes[top].end;
    uint16_t child = nodes[top].sides[side];
    if (child != 0 && nodes[child].end != end && (end > nodes[child].end) == side) {
      nodes[top].sides[side] = nodes[child].sides[!side];
      nodes[child].sides[!side] = top;
      top = child;
      child = nodes[top].sides[side];
    }
    if (child == 0) {
      break;
    }
    nodes[last[side]].sides[side] = top;
    last[side] = top;
    top = child;
  }
  if (top != 0) {
    nodes[last[0]].sides[0] = nodes[top].sides[1];
    nodes[last[1]].sides[1] = nodes[top].sides[0];
    nodes[top].sides[0] = nodes[0].sides[1];
    nodes[top].sides[1] = nodes[0].sides[0];
  }
  return top;
}

// The first range that ends above the address, or NULL. Its end may be changed only by removing it.
struct range *range_above(uintptr_t address) {
  uint16_t found = root = splay(root, address + 1);
  if (found != 0 && nodes[found].end <= address) {
    found = nodes[root].sides[1] = splay(nodes[root].sides[1], 0);
  }
  return found == 0 ? NULL : &state->ranges[found - 1];
}

// It overlaps no other. NULL if there is no room.
struct range *range_add(struct range range) {
  if (spare == 0 && used == MAX_RANGES) {
    lose(LOST_RANGES);
    return NULL;
  }
  uint16_t added = spare != 0 ? spare : (uint16_t)++used;
  spare = spare != 0 ? nodes[spare].sides[0] : 0;
  nodes[added] = (struct node){.end = range.end};
  root = splay(root, range.end);
  if (root != 0) {
    bool side = range.end > nodes[root].end;
    nodes[added].sides[side] = nodes[root].sides[side];
    nodes[added].sides[!side] = root;
    nodes[root].sides[side] = 0;
  }
  root = added;
  struct range *row = &state->ranges[added - 1];
  *row = range;
  STORE(state->header.ranges, used);
  state_changed(row, sizeof *row);
  return row;
}

void range_remove(struct range *row) {
  uint16_t removed = splay(root, nodes[row - state->ranges + 1].end);
  root = splay(nodes[removed].sides[0], UINT64_MAX);
  if (root == 0) {
    root = nodes[removed].sides[1];
  } else {
    nodes[root].sides[1] = nodes[removed].sides[1];
  }
  nodes[removed].sides[0] = spare;
  spare = removed;
  *row = (struct range){0};
  state_changed(row, sizeof *row);
}

// Files get only the first half of the rows, so that anonymous memory always has some.
bool ranges_have_room(void) { return used < MAX_RANGES / 2 || spare != 0; }

void ranges_reset(void) {
  drop_pages(nodes, sizeof nodes / PAGE * PAGE);
  root = spare = 0;
  used = 0;
}
