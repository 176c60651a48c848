//! The distribution tables under libFirm's names: all thirteen, since ours are not laid out as its
//! own are. Each yields to a namesake that is not libFirm's.

use std::ffi::{c_int, c_void};
use std::ptr;

use crate::firm::host::is_host;
use crate::firm::layout::{counter_t, distrib_cmp_fun, distrib_hash_fun, eval_distrib_entry_fun};
use crate::firm::table::Table;
use crate::sys::interpose::yielding;

/// Makes a table of objects, for `stat_delete_distrib_tbl` to free. A NULL `cmp` or `hash` goes by
/// address. Neither may use the table.
#[unsafe(naked)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stat_new_distrib_tbl(
    cmp: distrib_cmp_fun,
    hash: distrib_hash_fun,
) -> *mut Table {
    yielding!(c"stat_new_distrib_tbl", is_host, of_objects)
}

/// Makes a table of integer keys, for `stat_delete_distrib_tbl` to free.
#[unsafe(naked)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stat_new_int_distrib_tbl() -> *mut Table {
    yielding!(c"stat_new_int_distrib_tbl", is_host, of_integers)
}

/// Frees a table and its entries, but not its objects.
#[unsafe(naked)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stat_delete_distrib_tbl(tbl: *mut Table) {
    yielding!(c"stat_delete_distrib_tbl", is_host, delete)
}

/// Adds `cnt` to the count of an object. A NULL `cnt` is 0.
#[unsafe(naked)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stat_add_distrib_tbl(
    tbl: *mut Table,
    object: *const c_void,
    cnt: *const counter_t,
) {
    yielding!(c"stat_add_distrib_tbl", is_host, add::<*const c_void>)
}

/// Adds `cnt` to the count of a key. A NULL `cnt` is 0.
#[unsafe(naked)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stat_add_int_distrib_tbl(
    tbl: *mut Table,
    key: c_int,
    cnt: *const counter_t,
) {
    yielding!(c"stat_add_int_distrib_tbl", is_host, add::<c_int>)
}

/// Adds 1 to the count of an object.
#[unsafe(naked)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stat_inc_distrib_tbl(tbl: *mut Table, object: *const c_void) {
    yielding!(c"stat_inc_distrib_tbl", is_host, step::<*const c_void, 1>)
}

/// Adds 1 to the count of a key.
#[unsafe(naked)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stat_inc_int_distrib_tbl(tbl: *mut Table, key: c_int) {
    yielding!(c"stat_inc_int_distrib_tbl", is_host, step::<c_int, 1>)
}

/// Gives an object a count of 0, unless it has a count.
#[unsafe(naked)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stat_insert_distrib_tbl(tbl: *mut Table, object: *const c_void) {
    yielding!(c"stat_insert_distrib_tbl", is_host, step::<*const c_void, 0>)
}

/// Gives a key a count of 0, unless it has a count.
#[unsafe(naked)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stat_insert_int_distrib_tbl(tbl: *mut Table, key: c_int) {
    yielding!(c"stat_insert_int_distrib_tbl", is_host, step::<c_int, 0>)
}

/// The sum of the counts, modulo 2^32.
#[unsafe(naked)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stat_get_count_distrib_tbl(tbl: *mut Table) -> c_int {
    yielding!(c"stat_get_count_distrib_tbl", is_host, total)
}

/// The mean count per object, or per integer from the lowest key to the highest. 0 if empty.
#[unsafe(naked)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stat_calc_mean_distrib_tbl(tbl: *mut Table) -> f64 {
    yielding!(c"stat_calc_mean_distrib_tbl", is_host, mean)
}

/// The mean of the keys, weighted by their counts; for objects, the mean count. 0 if empty.
#[unsafe(naked)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stat_calc_avg_distrib_tbl(tbl: *mut Table) -> f64 {
    yielding!(c"stat_calc_avg_distrib_tbl", is_host, average)
}

/// Calls `eval` on each entry, in libFirm's order: keys from 0 to 255 ascend. `eval` may do
/// anything to the table but delete it, and does not see the keys that it adds.
#[unsafe(naked)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stat_iterate_distrib_tbl(
    tbl: *const Table,
    eval: eval_distrib_entry_fun,
    env: *mut c_void,
) {
    yielding!(c"stat_iterate_distrib_tbl", is_host, iterate)
}

trait Key {
    fn into_object(self) -> *const c_void;
}

impl Key for *const c_void {
    fn into_object(self) -> *const c_void {
        self
    }
}

impl Key for c_int {
    fn into_object(self) -> *const c_void {
        ptr::without_provenance(self as usize)
    }
}

unsafe extern "C" fn of_objects(cmp: distrib_cmp_fun, hash: distrib_hash_fun) -> *mut Table {
    // SAFETY: the caller's functions suit the caller's objects.
    Box::into_raw(Box::new(unsafe { Table::of_objects(cmp, hash) }))
}

extern "C" fn of_integers() -> *mut Table {
    Box::into_raw(Box::new(Table::of_integers()))
}

unsafe extern "C" fn delete(table: *mut Table) {
    if !table.is_null() {
        // SAFETY: it came from one of the two functions above, and the caller is done with it.
        drop(unsafe { Box::from_raw(table) });
    }
}

unsafe extern "C" fn add<K: Key>(table: *mut Table, key: K, amount: *const counter_t) {
    // SAFETY: both are null or live. The count is read first: it may be one of the table's own.
    let (amount, table) = unsafe { (amount.as_ref().map_or(0, |it| it.cnt[0]), table.as_mut()) };
    if let Some(table) = table {
        table.add(key.into_object(), amount);
    }
}

unsafe extern "C" fn step<K: Key, const AMOUNT: u32>(table: *mut Table, key: K) {
    // SAFETY: the table is null or live.
    unsafe { add(table, key, &counter_t { cnt: [AMOUNT] }) }
}

unsafe extern "C" fn total(table: *mut Table) -> c_int {
    // SAFETY: the table is null or live.
    unsafe { table.as_ref() }.map_or(0, Table::total) as c_int
}

unsafe extern "C" fn mean(table: *mut Table) -> f64 {
    // SAFETY: the table is null or live.
    unsafe { table.as_ref() }.map_or(0.0, Table::mean)
}

unsafe extern "C" fn average(table: *mut Table) -> f64 {
    // SAFETY: the table is null or live.
    unsafe { table.as_ref() }.map_or(0.0, Table::average)
}

unsafe extern "C" fn iterate(table: *const Table, visit: eval_distrib_entry_fun, env: *mut c_void) {
    let Some(visit) = visit else { return };
    // SAFETY: the table is null or live.
    for entry in unsafe { table.as_ref() }.map(Table::entries).unwrap_or_default() {
        // SAFETY: an entry stays where it is while its table lives.
        unsafe { visit(entry, env) };
    }
}
