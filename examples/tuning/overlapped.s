; plain.s with two sets of tiles. While one is computed, the other is stored and loaded again.
.const X = 0                    ; places in the unified buffer, for tiles of up to 32 KiB
.const Y = 65536
.const OTHER_SET = 32768

.kernel silu vector
.reg x, y, share, count, bytes, stop, at, set
    arg x, 0
    arg y, 1
    arg share, 2                ; bytes for each block
    arg count, 3                ; elements in a tile
    mul bytes, count, 4
    block_id at
    mul at, at, share
    add x, x, at
    add y, y, at
    add stop, x, share
    set_flag v, mte2, 0         ; both sets start free; a flag's id is its set
    set_flag v, mte2, 1
    set_flag mte3, v, 0
    set_flag mte3, v, 1
    mov set, 0
tile:
    mul at, set, OTHER_SET
    wait_flag v, mte2, set      ; X is free
    load dst=at + X, src=x, bytes=bytes
    set_flag mte2, v, set
    wait_flag mte2, v, set      ; X is loaded
    wait_flag mte3, v, set      ; Y is free
    vmuls.f32 dst=at + Y, src=at + X, value=-1, count=count
    vexp.f32 dst=at + Y, src=at + Y, count=count
    vadds.f32 dst=at + Y, src=at + Y, value=1, count=count
    vdiv.f32 dst=at + Y, src0=at + X, src1=at + Y, count=count
    set_flag v, mte2, set
    set_flag v, mte3, set
    wait_flag v, mte3, set      ; Y is computed
    store dst=y, src=at + Y, bytes=bytes
    set_flag mte3, v, set
    bxor set, set, 1
    add x, x, bytes
    add y, y, bytes
    blt x, stop, tile
    wait_flag v, mte2, 0
    wait_flag v, mte2, 1
    wait_flag mte3, v, 0
    wait_flag mte3, v, 1
    end
