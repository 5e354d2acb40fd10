; flag-misuse: a flag is still set when the kernel ends.

.kernel mistake vector
.reg x, offset
    arg x, 0
    load dst=0, src=x, bytes=512
    set_flag mte2, v
    end

.kernel fixed vector
.reg x, offset
    arg x, 0
    load dst=0, src=x, bytes=512
    set_flag mte2, v
    wait_flag mte2, v
    end
