"""The QIIME 2 plugin of mlsupertree.

Every `qiime` run loads every plugin, so the library's compiled parts are imported only inside the
functions that use them.
"""
