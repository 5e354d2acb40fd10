; y = x / (1 + exp(-x)) in fp32. Each block walks through its share a tile at a time.
.const X = 0                    ; places in the unified buffer, for tiles of up to 32 KiB
.const Y = 65536

.kernel silu vector
.reg x, y, share, count, bytes, stop, at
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
tile:
    load dst=X, src=x, bytes=bytes
    barrier
    vmuls.f32 dst=Y, src=X, value=-1, count=count
    vexp.f32 dst=Y, src=Y, count=count
    vadds.f32 dst=Y, src=Y, value=1, count=count
    vdiv.f32 dst=Y, src0=X, src1=Y, count=count
    barrier
    store dst=y, src=Y, bytes=bytes
    barrier
    add x, x, bytes
    add y, y, bytes
    blt x, stop, tile
    end
