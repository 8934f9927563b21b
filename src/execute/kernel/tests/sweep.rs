//! The loop over a row of tiles.

use super::assert_turns;
use crate::execute::kernel::{Op, Sweep};

#[test]
fn each_tile_moves_on_and_writes_the_next_row() {
    assert_turns(
        |code| Sweep { moving: Op::Get(1), step: 3, tiles: 4 }.around(code),
        "x = get[1]; y = get[2]
         branch_if_none x, L0(y); jump L0(x)
         L0(pixel):; put[9] pixel",
        "start = get[1]; y = get[2]; step = get_first[3]; tiles = get_first[4]
         jump L1(0, start)
         loop L1(tile, x):
             branch_if_none x, L0(y); jump L0(x)
             L0(pixel):; put_at[9 64] pixel, tile
             next_tile = iadd tile, 1; next_x = iadd x, step
             goes_on = slt next_tile, tiles; branch_if_none goes_on, L2
             jump L1(next_tile, next_x)
         end_loop
         L2:",
    );
}
