; deadlock: the cores wait for a counter that none of them sets.

.kernel mistake vector
.reg x, offset
    arg x, 0
    set_cross all, all, 1
    wait_cross 0
    end

.kernel fixed vector
.reg x, offset
    arg x, 0
    set_cross all, all, 0
    wait_cross 0
    end
