#[repr(C, packed)]
#[derive(Clone, Copy)]
pub struct Block0Part1 {
    pub position: [f32; 3],
    pub _padding12: [u8; 4],
    pub range: f32,
    pub _padding20: [u8; 12],
}

#[repr(C, packed)]
#[derive(Clone, Copy)]
pub struct Block0Part2 {
    pub value: f32,
    pub _padding4: [u8; 12],
}

#[repr(C, packed)]
#[derive(Clone, Copy)]
pub struct Block0 {
    pub type_: u32,
    pub _padding4: [u8; 12],
    pub lights: [Block0Part1; 2],
    pub weights: [Block0Part2; 2],
    pub turn: [[f32; 4]; 2],
}
