//! Written by `scripts/work/fit.py`, from Debian 12's GCC 12.2 on x86-64.

use super::terms::{Stretch, Weights, name};

#[inline(always)]
pub fn of_stretch(stretch: Stretch) -> &'static Weights {
    match stretch {
        Stretch::StartUp => &[0, 156, 0, 0, 0, 0, 0, 0, 0, 0],
        Stretch::Target => &[581463540, 0, 0, 0, 0, 0, 0, 0, 0, 0],
        Stretch::Lexing => &[2374598, 0, 13495, 7027, 7728, 0, 0, 0, 0, 0],
        Stretch::Reading => &[317743, 370, 13077, 6897, 2786, 0, 0, 0, 0, 0],
        Stretch::Parsing => &[0, 427, 0, 0, 0, 24903, 0, 0, 0, 0],
        Stretch::Instantiation => &[0, 282, 0, 0, 0, 61296, 0, 0, 0, 0],
        Stretch::Analysis => &[0, 574, 0, 0, 0, 0, 642, 0, 0, 0],
        Stretch::EarlyDebug => &[0, 207, 0, 0, 0, 0, 1009, 0, 0, 0],
        Stretch::Output => &[0, 2400, 0, 0, 0, 0, 0, 0, 0, 1],
        Stretch::LateDebug => &[0, 1560, 0, 0, 0, 0, 0, 0, 0, 7],
        Stretch::StreamOut => &[0, 2400, 0, 0, 0, 0, 0, 0, 0, 124],
        Stretch::Precompiling => &[0, 0, 0, 0, 0, 0, 0, 0, 0, 353],
    }
}

pub static TREE_PASS: Weights = [45239, 658, 0, 0, 0, 0, 1873, 0, 8821, 0];
pub static RTL_PASS: Weights = [0, 579, 0, 0, 0, 0, 2817, 5, 33520, 0];
pub static NAMELESS_PASS: Weights = [26683, 341, 0, 0, 0, 0, 43, 2, 3364, 0];

/// Each with whether it works on RTL.
pub static PASSES: [([u8; 24], bool, Weights); 40] = [
    (name("alias"), false, [870741, 2400, 0, 0, 0, 0, 55236, 614, 133954, 0]),
    (name("ccp"), false, [0, 2400, 0, 0, 0, 0, 79193, 16, 0, 0]),
    (name("combine"), true, [319519, 2400, 0, 0, 0, 0, 100389, 9, 294, 0]),
    (name("cprop"), true, [0, 2400, 0, 0, 0, 0, 22681, 12, 127366, 0]),
    (name("cprop_hardreg"), true, [176473, 2400, 0, 0, 0, 0, 68734, 539, 9429, 0]),
    (name("cse1"), true, [148936, 2400, 0, 0, 0, 0, 61398, 1237, 18, 0]),
    (name("cse2"), true, [0, 2400, 0, 0, 0, 0, 111078, 1627, 0, 0]),
    (name("cse_local"), true, [12, 158, 0, 0, 0, 0, 94777, 670, 234557, 0]),
    (name("dfinit"), true, [270752, 549, 0, 0, 0, 0, 19058, 217, 229102, 0]),
    (name("dom"), false, [0, 2400, 0, 0, 0, 0, 2343, 2368, 434070, 0]),
    (name("dse1"), true, [51507, 293, 0, 0, 0, 0, 72232, 372, 1368, 0]),
    (name("dse2"), true, [308057, 1196, 0, 0, 0, 0, 347, 201, 45890, 0]),
    (name("ealias"), false, [467057, 2400, 0, 0, 0, 0, 56134, 277, 179324, 0]),
    (name("evrp"), false, [0, 1086, 0, 0, 0, 0, 120469, 1203, 2549, 0]),
    (name("expand"), true, [23087, 188, 0, 0, 0, 0, 82540, 1, 135166, 0]),
    (name("final"), true, [136399, 192, 0, 0, 0, 0, 61645, 37, 275, 0]),
    (name("forwprop"), false, [2, 585, 0, 0, 0, 0, 20363, 69, 2945, 0]),
    (name("fre"), false, [0, 2400, 0, 0, 0, 0, 19, 9240, 0, 0]),
    (name("free-fnsummary"), false, [0, 896, 0, 0, 0, 0, 4856, 0, 13135, 0]),
    (name("fwprop1"), true, [64676, 1555, 0, 0, 0, 0, 69274, 279, 66568, 0]),
    (name("ira"), true, [0, 0, 0, 0, 0, 0, 352608, 50, 861507, 0]),
    (name("ivopts"), false, [0, 1548, 0, 0, 0, 0, 3980, 29, 285, 0]),
    (name("local-fnsummary"), false, [0, 510, 0, 0, 0, 0, 16595, 0, 12958, 0]),
    (name("no-opt dfinit"), true, [137170, 333, 0, 0, 0, 0, 12881, 81, 302191, 0]),
    (name("postreload"), true, [36, 2400, 0, 0, 0, 0, 0, 9049, 0, 0]),
    (name("pre"), false, [528809, 1230, 0, 0, 0, 0, 236074, 13079, 304, 0]),
    (name("pro_and_epilogue"), true, [4233, 192, 0, 0, 0, 0, 14178, 20, 217522, 0]),
    (name("ree"), true, [0, 0, 0, 0, 0, 0, 0, 760, 347707, 0]),
    (name("reload"), true, [212475, 2400, 0, 0, 0, 0, 186633, 145, 276442, 0]),
    (name("rtl pre"), true, [0, 2400, 0, 0, 0, 0, 0, 2247, 179032, 0]),
    (name("sched2"), true, [56781, 1153, 0, 0, 0, 0, 481131, 10, 0, 0]),
    (name("shorten"), true, [2485, 2400, 0, 0, 0, 0, 35968, 22, 15, 0]),
    (name("slp"), false, [0, 500, 0, 0, 0, 0, 33597, 75, 4, 0]),
    (name("ssa"), false, [17699, 93, 0, 0, 0, 0, 12163, 0, 44008, 0]),
    (name("stv"), true, [0, 0, 0, 0, 0, 0, 0, 1597, 266127, 0]),
    (name("thread"), false, [0, 0, 0, 0, 0, 0, 0, 399, 1155307, 0]),
    (name("threadfull"), false, [0, 0, 0, 0, 0, 0, 0, 34, 516802, 0]),
    (name("vartrack"), true, [1374717, 564, 0, 0, 0, 0, 160344, 24045, 0, 0]),
    (name("vrp"), false, [0, 1187, 0, 0, 0, 0, 107034, 1182, 10430, 0]),
    (name("waccess"), false, [185038, 1490, 0, 0, 0, 0, 1572, 0, 37208, 0]),
];
