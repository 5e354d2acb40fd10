; z = 2 * x + y in fp32. Each block takes one row of 1024 elements.
.const COUNT = 1024
.const BYTES = COUNT * 4
.const X_TILE = 0               ; places in the unified buffer
.const Y_TILE = BYTES

.kernel twice_add vector
.reg x, y, z, row
    arg x, 0
    arg y, 1
    arg z, 2
    block_id row
    mul row, row, BYTES
    add x, x, row
    add y, y, row
    add z, z, row

    load dst=X_TILE, src=x, bytes=BYTES
    load dst=Y_TILE, src=y, bytes=BYTES
    set_flag mte2, v            ; pipes run at once: the vector pipe must wait for the loads
    wait_flag mte2, v
    vaxpy.f32 dst=Y_TILE, src=X_TILE, value=2, count=COUNT
    set_flag v, mte3
    wait_flag v, mte3
    store dst=z, src=Y_TILE, bytes=BYTES
    end
