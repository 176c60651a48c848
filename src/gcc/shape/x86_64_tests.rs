use super::*;

const ENDBR64: &[u8] = &[0xf3, 0x0f, 0x1e, 0xfa];
const RET: u8 = 0xc3;
const FLAGS: usize = 0x1000;
const FILE: usize = 0x1008;

/// Assembles a guard at 0 around two branches, followed by `rest`.
fn shape_of(prefix: &[u8], first: &[u8], second: &[u8], rest: &[(usize, &[u8])]) -> Option<Shape> {
    let mut bytes = prefix.to_vec();
    for (opcode, target, immediate, branch) in
        [(&[0xf6, 0x05][..], FLAGS, 0x10, first), (&[0x48, 0x83, 0x3d], FILE, 0, second)]
    {
        bytes.extend(opcode);
        bytes.extend(((target - (bytes.len() + 5)) as u32).to_le_bytes());
        bytes.push(immediate);
        bytes.extend(branch);
    }
    bytes.resize(0x200, 0x90);
    for &(at, code) in rest {
        bytes[at..at + code.len()].copy_from_slice(code);
    }
    Shape::of(&Code { start: 0, bytes: &bytes }, 0..0x20, FLAGS)
}

#[test]
fn a_chain_of_short_and_near_jumps_is_followed_to_its_end() {
    let chain: [(usize, &[u8]); 2] = [(0x40, &[0xeb, 0x0e]), (0x50, &[0xe9, 0xab, 0, 0, 0])];
    let shape = shape_of(ENDBR64, &[0x75, 0x33], &[0x75, 0x29, RET], &chain);
    assert_eq!(shape, Some(Shape::Guard { body: 0x100, dump_file: FILE }));
}

#[test]
fn a_guard_may_fall_through_to_its_tail_call() {
    let shape = shape_of(&[], &[0x75, 0x0a], &[0x74, 0x05, 0xe9, 0xe8, 0, 0, 0, RET], &[]);
    assert_eq!(shape, Some(Shape::Guard { body: 0x100, dump_file: FILE }));
}

#[test]
fn anything_else_is_unknown() {
    let shape = |rest: &[(usize, &[u8])]| shape_of(&[], &[0x75, 0x37], &[0x75, 0x3d, RET], rest);
    let to_body: &[u8] = &[0xe9, 0xbb, 0, 0, 0];
    assert!(shape(&[(0x40, to_body), (0x50, &[0xeb, 0xee])]).is_some());
    assert_eq!(shape(&[]), None, "no tail call");
    assert_eq!(shape(&[(0x40, to_body), (0x50, to_body)]), None, "two bodies");
    assert_eq!(shape(&[(0x40, &[0xeb, 0xfe]), (0x50, &[0xeb, 0xee])]), None, "a loop");
    assert_eq!(shape(&[(0x40, &[0xe9, 0, 0, 1, 0]), (0x50, &[0xeb, 0xee])]), None, "no code");
}
