; race: two cores write the same bytes.

.kernel mistake vector
.reg x, offset
    arg x, 0
    vdup.f32 dst=0, value=1, count=128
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
    vdup.f32 dst=0, value=1, count=128
    set_flag v, mte3
    wait_flag v, mte3
    store dst=x, src=0, bytes=512
    end
