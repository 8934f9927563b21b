use super::check;

#[test]
fn a_uniform_if_is_a_branch() {
    check(
        "if @0[0..1] { o = 1; } else { o = 2; }",
        "copy_uniform $0 = u(0)
        branch_if_no_active_lanes_eq branch +3 (label 0 at #6) if no lanes of $0 == 0xFFFFFFFF
        copy_constant o = 0x00000001 (1.401298e-45)
        jump jump +3 (label 1 at #8)
        label label 0
        copy_constant o = 0x00000002 (2.802597e-45)
        label label 0x00000001",
    );
    check(
        "if xor(@0[0..1], -1) { o = 1; }",
        "copy_uniform $0 = u(0)
        branch_if_no_active_lanes_eq branch +2 (label 0 at #5) if no lanes of $0 == 0
        copy_constant o = 0x00000001 (1.401298e-45)
        label label 0",
    );
}

#[test]
fn a_divergent_if_merges_the_condition_mask() {
    check(
        "if c { o = a; } else { o = b; }",
        "store_condition_mask $0 = CondMask
        copy_slot_unmasked $1 = c
        merge_condition_mask CondMask = $0 & $1
        copy_slot_unmasked o = a
        merge_inv_condition_mask CondMask = $0 & ~$1
        copy_slot_masked o = Mask(b)
        load_condition_mask CondMask = $0",
    );
    check(
        "if xor(c, -1) { o = a; }",
        "store_condition_mask $0 = CondMask
        copy_slot_unmasked $1 = c
        merge_inv_condition_mask CondMask = $0 & ~$1
        copy_slot_masked o = Mask(a)
        load_condition_mask CondMask = $0",
    );
}

#[test]
fn a_costly_arm_is_skipped_when_no_lane_is_on() {
    check(
        "if c { o = sin.float(a); }",
        "store_condition_mask $0 = CondMask
        copy_slot_unmasked $1 = c
        merge_condition_mask CondMask = $0 & $1
        branch_if_no_lanes_active branch_if_no_lanes_active +4 (label 0 at #9)
        copy_slot_unmasked $2 = a
        sin_float $2 = sin($2)
        copy_slot_masked o = Mask($2)
        label label 0
        load_condition_mask CondMask = $0",
    );
}

#[test]
fn a_uniform_break_is_a_jump() {
    check(
        "loop L0 { if @0[0..1] { exit L0; } o = add(o, 1); }",
        "label label 0
        copy_uniform $0 = u(0)
        branch_if_no_active_lanes_eq branch +4 (label 1 at #8) if no lanes of $0 == 0
        add_imm_int o += 0x00000001
        stack_rewind
        branch_if_any_lanes_active branch_if_any_lanes_active -5 (label 0 at #2)
        label label 0x00000001",
    );
    check(
        "block L0 { if @0[0..1] { o = 1; exit L0; } o = 2; }",
        "copy_uniform $0 = u(0)
        branch_if_no_active_lanes_eq branch +3 (label 0 at #6) if no lanes of $0 == 0xFFFFFFFF
        copy_constant o = 0x00000001 (1.401298e-45)
        jump jump +3 (label 1 at #8)
        label label 0
        copy_constant o = 0x00000002 (2.802597e-45)
        label label 0x00000001",
    );
}

#[test]
fn a_divergent_break_merges_the_loop_mask() {
    check(
        "loop L0 { if c { exit L0; } }",
        "store_loop_mask $0 = LoopMask
        label label 0
        copy_slot_unmasked $1 = c
        bitwise_xor_imm_int $1 ^= 0xFFFFFFFF
        merge_loop_mask LoopMask &= $1
        stack_rewind
        branch_if_any_lanes_active branch_if_any_lanes_active -5 (label 0 at #3)
        load_loop_mask LoopMask = $0",
    );
    check(
        "loop L0 { if c { o = a; exit L0; } }",
        "store_loop_mask $0 = LoopMask
        label label 0
        store_condition_mask $1 = CondMask
        copy_slot_unmasked $2 = c
        merge_condition_mask CondMask = $1 & $2
        copy_slot_masked o = Mask(a)
        mask_off_loop_mask LoopMask &= ~(CondMask & LoopMask & RetMask)
        load_condition_mask CondMask = $1
        stack_rewind
        branch_if_any_lanes_active branch_if_any_lanes_active -8 (label 0 at #3)
        load_loop_mask LoopMask = $0",
    );
}

#[test]
fn costly_code_after_lanes_have_left_is_skipped() {
    check(
        "if c { discard; } o = sin.float(a);",
        "store_condition_mask $0 = CondMask
        copy_slot_unmasked $1 = c
        merge_condition_mask CondMask = $0 & $1
        discard Discard(CondMask & LoopMask & RetMask)
        load_condition_mask CondMask = $0
        branch_if_no_lanes_active branch_if_no_lanes_active +4 (label 0 at #11)
        copy_slot_unmasked $0 = a
        sin_float $0 = sin($0)
        copy_slot_unmasked o = $0
        label label 0",
    );
    check(
        "block L0 { if c { exit L0; } o = sin.float(a); } w[0..1] = sin.float(b);",
        "store_loop_mask $0 = LoopMask
        copy_slot_unmasked $1 = c
        bitwise_xor_imm_int $1 ^= 0xFFFFFFFF
        merge_loop_mask LoopMask &= $1
        branch_if_no_lanes_active branch_if_no_lanes_active +4 (label 0 at #10)
        copy_slot_unmasked $1 = a
        sin_float $1 = sin($1)
        copy_slot_masked o = Mask($1)
        label label 0
        load_loop_mask LoopMask = $0
        copy_slot_unmasked $0 = b
        sin_float $0 = sin($0)
        copy_slot_unmasked w(0) = $0",
    );
}

#[test]
fn a_continue_parks_lanes_until_the_iteration_ends() {
    check(
        "loop L0 { iteration L1 { if c { exit L1; } o = a; } if b { exit L0; } }",
        "store_loop_mask $0 = LoopMask
        label label 0
        copy_constant $1 = 0
        store_condition_mask $2 = CondMask
        copy_slot_unmasked $3 = c
        merge_condition_mask CondMask = $2 & $3
        continue_op $1 |= Mask(0xFFFFFFFF); LoopMask &= ~(CondMask & LoopMask & RetMask)
        load_condition_mask CondMask = $2
        copy_slot_masked o = Mask(a)
        reenable_loop_mask LoopMask |= $1
        copy_slot_unmasked $1 = b
        bitwise_xor_imm_int $1 ^= 0xFFFFFFFF
        merge_loop_mask LoopMask &= $1
        stack_rewind
        branch_if_any_lanes_active branch_if_any_lanes_active -13 (label 0 at #3)
        load_loop_mask LoopMask = $0",
    );
}

#[test]
fn a_return_has_a_mask_of_its_own() {
    check(
        "call L0 { if c { exit L0; } o = a; }",
        "store_return_mask $0 = RetMask
        store_condition_mask $1 = CondMask
        copy_slot_unmasked $2 = c
        merge_condition_mask CondMask = $1 & $2
        mask_off_return_mask RetMask &= ~(CondMask & LoopMask & RetMask)
        load_condition_mask CondMask = $1
        copy_slot_masked o = Mask(a)
        load_return_mask RetMask = $0",
    );
}

#[test]
fn an_exit_past_a_loop_takes_its_lanes_out_of_the_saved_mask() {
    check(
        "block L0 { loop L1 { if a { exit L1; } if b { exit L0; } } o = c; }",
        "store_loop_mask $0 = LoopMask
        store_loop_mask $1 = LoopMask
        label label 0
        copy_slot_unmasked $2 = a
        bitwise_xor_imm_int $2 ^= 0xFFFFFFFF
        merge_loop_mask LoopMask &= $2
        store_condition_mask $2 = CondMask
        copy_slot_unmasked $3 = b
        merge_condition_mask CondMask = $2 & $3
        copy_constant $4 = 0
        copy_slot_masked $1 = Mask($4)
        mask_off_loop_mask LoopMask &= ~(CondMask & LoopMask & RetMask)
        load_condition_mask CondMask = $2
        stack_rewind
        branch_if_any_lanes_active branch_if_any_lanes_active -12 (label 0 at #4)
        load_loop_mask LoopMask = $1
        copy_slot_masked o = Mask(c)
        load_loop_mask LoopMask = $0",
    );
}

#[test]
fn a_uniform_switch_jumps_to_its_case() {
    check(
        "switch L0 @0[0..1] { case 1 { o = a; exit L0; } default { o = b; } }",
        "copy_uniform $0 = u(0)
        branch_if_no_active_lanes_eq branch +2 (label 0 at #5) if no lanes of $0 == 0x00000001 (1.401298e-45)
        jump jump +3 (label 1 at #7)
        label label 0
        jump jump +4 (label 2 at #10)
        label label 0x00000001
        copy_slot_unmasked o = a
        jump jump +3 (label 3 at #12)
        label label 0x00000002
        copy_slot_unmasked o = b
        label label 0x00000003",
    );
}

#[test]
fn a_divergent_default_waits_for_no_lane_of_a_later_case() {
    check(
        "switch L0 c { case 1 { o = a; exit L0; } default { } case 2 { o = b; } }",
        "store_loop_mask $0 = LoopMask
        copy_slot_unmasked $1 = c
        store_loop_mask $2 = LoopMask
        copy_slot_unmasked $3 = $1
        cmpne_imm_int $3 = notEqual($3, 0x00000002)
        bitwise_and_int $2 &= $3
        mask_off_loop_mask LoopMask &= ~(CondMask & LoopMask & RetMask)
        case_op if ($1 == 0x00000001) { LoopMask = true; $2 = false; }
        copy_slot_masked o = Mask(a)
        mask_off_loop_mask LoopMask &= ~(CondMask & LoopMask & RetMask)
        reenable_loop_mask LoopMask |= $2
        case_op if ($1 == 0x00000002) { LoopMask = true; $2 = false; }
        copy_slot_masked o = Mask(b)
        load_loop_mask LoopMask = $0",
    );
}

#[test]
fn a_divergent_switch_wakes_no_lane_that_has_left_a_loop() {
    check(
        "loop L1 { if a { exit L1; } switch L0 c { case 1 { o = b; } default { } } }",
        "store_loop_mask $0 = LoopMask
        label label 0
        copy_slot_unmasked $1 = a
        bitwise_xor_imm_int $1 ^= 0xFFFFFFFF
        merge_loop_mask LoopMask &= $1
        store_condition_mask $1 = CondMask
        store_loop_mask $2 = LoopMask
        merge_condition_mask CondMask = $1 & $2
        store_loop_mask $3 = LoopMask
        copy_slot_unmasked $4 = c
        store_loop_mask $5 = LoopMask
        mask_off_loop_mask LoopMask &= ~(CondMask & LoopMask & RetMask)
        case_op if ($4 == 0x00000001) { LoopMask = true; $5 = false; }
        copy_slot_masked o = Mask(b)
        load_loop_mask LoopMask = $3
        load_condition_mask CondMask = $1
        stack_rewind
        branch_if_any_lanes_active branch_if_any_lanes_active -16 (label 0 at #3)
        load_loop_mask LoopMask = $0",
    );
}
