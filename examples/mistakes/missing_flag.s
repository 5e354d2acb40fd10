; pipe-hazard: a vector instruction reads a buffer with no flag after its load.

.kernel mistake vector
.reg x, offset
    arg x, 0
    block_id offset
    mul offset, offset, 512
    add x, x, offset
    load dst=0, src=x, bytes=512
    vmuls.f32 dst=0, src=0, value=2, count=128
    set_flag v, mte3
    wait_flag v, mte3
    store dst=x, src=0, bytes=512
    end

.kernel fixed vector
.reg x, offset
    arg x, 0
    block_id offset
    mul offset, offset, 512
    add x, x, offset
    load dst=0, src=x, bytes=512
    set_flag mte2, v
    wait_flag mte2, v
    vmuls.f32 dst=0, src=0, value=2, count=128
    set_flag v, mte3
    wait_flag v, mte3
    store dst=x, src=0, bytes=512
    end
