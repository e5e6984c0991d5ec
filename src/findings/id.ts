/** A regression case's id: a prefix and a number, as in `CT-REG-100`. */
export const ID_PATTERN = /^([A-Za-z][A-Za-z0-9-]{0,39})-(\d{1,9})$/;
